from notes.export import as_markdown
from notes.http import NotFound, Request
from notes.store import Note, NoteStore


def own_note(store: NoteStore, request: Request, note_id: int) -> Note:
    note = store.get(note_id)
    if note.owner_id != request.user_id:
        raise NotFound(note_id)
    return note


def delete_note(store: NoteStore, request: Request, note_id: int) -> dict:
    store.delete(own_note(store, request, note_id).id)
    return {"deleted": note_id}


def show_note(store: NoteStore, request: Request, note_id: int) -> dict:
    if request.query.get("format") == "markdown":
        document = as_markdown(store.get(note_id))
        return {"filename": f"note-{note_id}.md", "content": document}
    note = own_note(store, request, note_id)
    return {"id": note.id, "title": note.title, "text": note.text, "tags": list(note.tags)}
