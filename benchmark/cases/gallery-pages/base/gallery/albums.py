from gallery.pager import current_page, page_count, pager_label
from gallery.settings import ALBUMS_PER_PAGE


def album_list(titles: list[str], query: dict[str, str]) -> dict:
    pages = page_count(len(titles), ALBUMS_PER_PAGE)
    page = current_page(query, pages)
    return {"albums": titles[page * ALBUMS_PER_PAGE :][:ALBUMS_PER_PAGE], "pager": pager_label(page, pages)}
