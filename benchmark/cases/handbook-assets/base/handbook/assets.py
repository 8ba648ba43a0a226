from pathlib import Path


def find_asset(root: Path, name: str) -> Path | None:
    path = root / Path(name).name
    return path if path.is_file() else None
