from gallery.settings import THUMBNAIL_WIDTH


def photo_grid(photo_ids: list[int], query: dict[str, str]) -> dict:
    return {
        "layout": "list" if query.get("layout") == "list" else "grid",
        "thumbnails": [f"/photos/{photo_id}?width={THUMBNAIL_WIDTH}" for photo_id in photo_ids],
    }
