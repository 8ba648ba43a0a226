from dataclasses import dataclass


@dataclass
class Project:
    id: int
    owner_id: int
    name: str
    archived: bool = False
