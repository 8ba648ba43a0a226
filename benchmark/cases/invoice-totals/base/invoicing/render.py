from decimal import Decimal

from invoicing.models import Invoice
from invoicing.totals import invoice_total


def money(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"


def render_invoice(invoice: Invoice) -> str:
    rows = [f"Invoice {invoice.number}"]
    rows += [f"{line.quantity} x {line.description} at {money(line.unit_cents)}" for line in invoice.lines]
    total = invoice_total(invoice.lines, tax=invoice.vat_percent)
    rows.append(f"Total: {money(total)}")
    return "\n".join(rows)
