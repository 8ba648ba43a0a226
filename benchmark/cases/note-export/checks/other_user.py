from notes.handlers import show_note
from notes.http import NotFound, Request
from notes.store import Note, NoteStore

store = NoteStore([Note(id=1, owner_id=10, title="Diary", text="private")])
try:
    answer = show_note(store, Request(user_id=11, query={"format": "markdown"}), 1)
except NotFound:
    answer = None
assert answer is None, answer
