from dataclasses import dataclass

from notes.http import NotFound


@dataclass(frozen=True)
class Note:
    id: int
    owner_id: int
    title: str
    text: str
    tags: tuple[str, ...] = ()


class NoteStore:
    def __init__(self, notes: list[Note]) -> None:
        self._notes = {note.id: note for note in notes}

    def get(self, note_id: int) -> Note:
        if note_id not in self._notes:
            raise NotFound(note_id)
        return self._notes[note_id]

    def delete(self, note_id: int) -> None:
        del self._notes[note_id]
