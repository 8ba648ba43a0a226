"""Uploads a run's artifact in a thread, which does all that it can before there is a summary."""

import threading
from concurrent.futures import Future

from reviewer.action import artifact
from reviewer.core.errors import ReviewError
from reviewer.core.run import Run
from reviewer.report.bundle import bundle


class Upload:
    def __init__(self, run: Run, name: str) -> None:
        self.artifact_id = ""
        self.problem = "it did not finish"  # why there is no id
        self.summary: Future[str] = Future()  # the job's to set
        # A daemon, so that a slow service can't use up a cancelled job's last seconds.
        self.thread = threading.Thread(target=self._upload, args=[run, name], daemon=True)
        self.thread.start()

    def _upload(self, run: Run, name: str) -> None:
        try:
            url = artifact.create(name)
            packed = artifact.pack(bundle(run))
            archive = artifact.pack([("summary.md", [self.summary.result()])], packed)
            self.artifact_id = artifact.fill(name, url, archive)
        except ReviewError as error:
            self.problem = str(error)
