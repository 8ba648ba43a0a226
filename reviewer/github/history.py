"""What has been said on a pull request: our findings, what became of them, and people's notes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reviewer.github import marker
from reviewer.github.address import PullAddress
from reviewer.github.client import ACTIONS_BOT, GitHub, GitHubError
from reviewer.github.commands import parse_command
from reviewer.github.payloads import Comment, Reaction, User
from reviewer.github.threads import Thread, read_threads, resolve_thread
from reviewer.runs.findings import Note, Posted
from reviewer.text import clip

MAX_NOTE_CHARACTERS = 4_000


@dataclass
class Entry:
    """A finding as its marker has it, and the comment or review that holds the marker."""

    posted: Posted
    holder: Comment
    line: str

    @property
    def review_id(self) -> int | None:
        return self.holder.pull_request_review_id if self.posted.comment_id else self.holder.id


class History:
    """Read afresh by `read`. Identity, threads and permissions are asked for only when something hangs on them."""

    def __init__(self, github: GitHub, address: PullAddress, comments: list[Comment], reviews: list[Comment]) -> None:
        self.github = github
        self.address = address
        self.comments = comments
        self.reviews = [review for review in reviews if review.state != "PENDING"]
        self.notices: list[str] = []

    @classmethod
    def read(cls, github: GitHub, address: PullAddress) -> "History":
        pool = ThreadPoolExecutor(1)
        reviews = pool.submit(github.pages, f"{address.path}/reviews", Comment)
        pool.shutdown(wait=False)
        return cls(github, address, github.pages(f"{address.path}/comments", Comment), reviews.result())

    @cached_property
    def login(self) -> str:
        if self.github.identity is None:
            self._notice(f"GitHub did not say whose token this is, so only {ACTIONS_BOT}'s comments count as ours.")
        return self.github.identity or ACTIONS_BOT

    def our_markers(self, comment: Comment) -> list[str]:
        markers = marker.split(comment.body).markers
        return markers if markers and comment.user.login == self.login else []

    @cached_property
    def entries(self) -> list[Entry]:
        """Every copy of every finding, oldest first; those on a line come before those in a review's body."""
        on_lines = sorted((c for c in self.comments if c.in_reply_to_id is None), key=lambda comment: comment.id)
        holders: list[tuple[Comment, int | None]] = [(comment, comment.id) for comment in on_lines]
        holders += [(review, None) for review in self.reviews]
        return [
            Entry(posted.model_copy(update={"comment_id": comment_id, "url": holder.html_url}), holder, line)
            for holder, comment_id in holders
            for line in self.our_markers(holder)
            if (posted := marker.decode(line))
        ]

    def findings(self) -> dict[str, Entry]:
        """One entry for each id. A finding that was fixed and came back is the later one."""
        chosen: dict[str, Entry] = {}
        for entry in self.entries:
            other = chosen.get(entry.posted.finding.id)
            if other is None or other.posted.state == "fixed" or entry.posted.state == "dismissed":
                chosen[entry.posted.finding.id] = entry
        return chosen

    def posted(self) -> list[Posted]:
        """Our findings, in the state that people have since put them in."""
        return [entry.posted.model_copy(update={"state": self._state(entry)}) for entry in self.findings().values()]

    def notes(self) -> list[Note]:
        """What people with write access wrote on lines of the diff, and we have not answered."""
        return [
            Note(
                id=comment.id,
                path=comment.path,
                line=comment.line,
                side="base" if comment.side == "LEFT" else "head",
                text=clip(comment.body, MAX_NOTE_CHARACTERS),
            )
            for comment in self.comments
            if comment.line
            and comment.in_reply_to_id is None
            and not (marker.split(comment.body).markers or parse_command(comment.body))
            and not self.answer_to(comment.id, self.comments)
            and self._can_write(comment.user)
            and not self._resolved(comment.id)
        ]

    def replies(self, comment_id: int | None) -> list[Comment]:
        return [comment for comment in self.comments if comment_id and comment.in_reply_to_id == comment_id]

    def answer_to(self, comment_id: int, among: list[Comment]) -> Comment | None:
        line = marker.answering(comment_id)
        return next((comment for comment in among if line in comment.body and line in self.our_markers(comment)), None)

    def reply(self, text: str, answering: int, thread: int | None) -> Comment:
        """Answers a comment, in the thread that starts at `thread` or else at the top level."""
        listing = f"{self.address.path}/comments" if thread else self.address.top_level_path
        return self.github.create(
            f"{listing}/{thread}/replies" if thread else listing,
            Comment,
            lambda: self.answer_to(answering, self.github.pages(listing, Comment)),
            body=marker.join(text, [marker.answering(answering)]),
        )

    def settle(self, entry: Entry, state: Literal["dismissed", "fixed"], outcome: str) -> None:
        """Records a finding's end in its marker, and says so above its text."""
        entry.posted = entry.posted.model_copy(update={"state": state})
        text, lines = marker.split(entry.holder.body)
        old, entry.line = entry.line, marker.encode(entry.posted, len(entry.line) + 100)
        which = "" if entry.posted.comment_id else f"`{entry.posted.finding.id}`: "
        self._rewrite(entry, f"{which}{outcome}\n\n{text}", [entry.line if line == old else line for line in lines])

    def _rewrite(self, entry: Entry, text: str, markers: list[str]) -> None:
        body = marker.join(text, markers)
        if entry.posted.comment_id:
            self.github.write("PATCH", f"{self.address.repo_path}/pulls/comments/{entry.holder.id}", dict, body=body)
        else:
            self.github.write("PUT", f"{self.address.path}/reviews/{entry.holder.id}", dict, body=body)
        entry.holder.body = body

    def resolve(self, entry: Entry) -> None:
        thread = self._threads.get(entry.posted.comment_id) if entry.posted.comment_id else None
        if thread and not thread.resolved:
            try:
                resolve_thread(self.github, thread)
            except GitHubError:
                self._notice("A settled finding's thread stays open: resolving one needs `contents: write`.")

    def _state(self, entry: Entry) -> str:
        if entry.posted.state != "open" or entry.posted.comment_id is None:
            return entry.posted.state
        thread = self._resolved(entry.holder.id)
        objectors = [thread.resolver] if thread and thread.resolver else []
        objectors += [reply.user for reply in self.replies(entry.holder.id) if _dismisses(reply)]
        if any(map(self._can_write, [*objectors, *self._thumbs_down(entry.holder)])):
            return "dismissed"
        return "resolved" if thread else "open"

    def _thumbs_down(self, comment: Comment) -> list[User]:
        if comment.reactions is not None and not comment.reactions.get("-1"):
            return []
        try:
            path = f"{self.address.repo_path}/pulls/comments/{comment.id}/reactions"
            return [item.user for item in self.github.pages(path, Reaction, content="-1") if item.content == "-1"]
        except GitHubError as error:
            self._notice(f"A thumbs-down may have been missed: {error}")
            return []

    def _can_write(self, user: User) -> bool:
        try:
            return self.github.can_write(self.address.repository, user)
        except GitHubError as error:
            self._notice(f"Someone's access could not be checked, so they count as an outsider: {error}")
            return False

    def _resolved(self, comment_id: int) -> Thread | None:
        thread = self._threads.get(comment_id)
        return thread if thread and thread.resolved else None

    @cached_property
    def _threads(self) -> dict[int | None, Thread]:
        try:
            return read_threads(self.github, self.address)
        except GitHubError as error:
            self._notice(f"Threads could not be read, so none counts as resolved: {error}")
            return {}

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)


def _dismisses(reply: Comment) -> bool:
    """The command counts even if its own run never happened, as on a fork, where that run may not write."""
    command = None if marker.split(reply.body).markers else parse_command(reply.body)
    return command is not None and command.verb == "dismiss"
