from notes.store import Note


def as_markdown(note: Note) -> str:
    parts = [f"# {note.title}", note.text]
    if note.tags:
        parts.append("Tags: " + ", ".join(note.tags))
    return "\n\n".join(parts) + "\n"
