from gallery.pager import current_page, page_count, pager_label
from gallery.settings import PHOTOS_PER_PAGE, THUMBNAIL_WIDTH


def photo_grid(photo_ids: list[int], query: dict[str, str]) -> dict:
    pages = page_count(len(photo_ids), PHOTOS_PER_PAGE)
    page = current_page(query, pages)
    offset = page * PHOTOS_PER_PAGE
    shown = photo_ids[offset : offset + PHOTOS_PER_PAGE]
    return {
        "layout": "list" if query.get("layout") == "list" else "grid",
        "thumbnails": [f"/photos/{photo_id}?width={THUMBNAIL_WIDTH}" for photo_id in shown],
        "pager": pager_label(page, pages),
    }
