def page_count(items: int, per_page: int) -> int:
    return max(1, (items + per_page - 1) // per_page)


def current_page(query: dict[str, str], pages: int) -> int:
    try:
        shown = int(query.get("page", "1"))
    except ValueError:
        shown = 1
    return min(max(shown, 1), pages) - 1


def pager_label(page: int, pages: int) -> str:
    return f"Page {page + 1} of {pages}"
