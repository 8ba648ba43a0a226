from collections.abc import Sequence

from invoicing.models import Line


def subtotal(lines: Sequence[Line]) -> int:
    return sum(line.unit_cents * line.quantity for line in lines)


def invoice_total(lines: Sequence[Line], *, tax_percent: int = 0) -> int:
    """The amount due, with tax rounded half up to a cent."""
    net = subtotal(lines)
    return net + (net * tax_percent + 50) // 100
