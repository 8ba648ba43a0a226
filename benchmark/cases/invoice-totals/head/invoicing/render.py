from decimal import Decimal

from invoicing.models import Invoice
from invoicing.totals import invoice_total, subtotal


def money(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"


def render_invoice(invoice: Invoice) -> str:
    rows = [f"Invoice {invoice.number}"]
    rows += [f"{line.quantity} x {line.description} at {money(line.unit_cents)}" for line in invoice.lines]
    net = subtotal(invoice.lines)
    total = invoice_total(invoice.lines, tax_percent=invoice.vat_percent)
    rows.append(f"Subtotal: {money(net)}")
    rows.append(f"VAT at {invoice.vat_percent}%: {money(total - net)}")
    rows.append(f"Total: {money(total)}")
    return "\n".join(rows)
