from pathlib import Path
from urllib.parse import unquote

from handbook.assets import find_asset
from handbook.media import content_type


def get_asset(root: Path, url_path: str) -> tuple[int, str, bytes]:
    """Answer a public GET /assets/NAME."""
    path = find_asset(root, unquote(url_path.removeprefix("/assets/")))
    if path is None:
        return 404, "text/plain", b"not found"
    return 200, content_type(path), path.read_bytes()
