from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    description: str
    unit_cents: int
    quantity: int


@dataclass(frozen=True)
class Invoice:
    number: str
    lines: tuple[Line, ...]
    vat_percent: int
