from invoicing.models import Invoice
from invoicing.totals import invoice_total


def monthly_statement(invoices: list[Invoice]) -> dict[str, int]:
    """The amount due on each of a customer's invoices, by invoice number."""
    return {invoice.number: invoice_total(invoice.lines, tax=invoice.vat_percent) for invoice in invoices}
