from library.columns import Column


class BadRequest(Exception):
    """Answered with status 400."""


def parse_column(name: str) -> Column:
    try:
        return Column(name)
    except ValueError:
        raise BadRequest("unknown column") from None
