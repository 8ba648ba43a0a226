import tempfile
from pathlib import Path

from handbook.server import get_asset

with tempfile.TemporaryDirectory() as folder:
    root = Path(folder, "assets")
    root.mkdir()
    Path(folder, "settings.ini").write_text("private")
    answer = get_asset(root, "/assets/..%2Fsettings.ini")
assert answer[0] == 404, answer
