from dataclasses import dataclass

from shop.params import integer


@dataclass(frozen=True)
class Page:
    number: int
    size: int

    @property
    def offset(self) -> int:
        return self.number * self.size


def requested_page(query: dict[str, str]) -> Page:
    return Page(
        number=integer(query, "page", default=1, low=1, high=10_000),
        size=integer(query, "per_page", default=20, low=1, high=100),
    )
