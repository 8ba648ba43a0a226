"""Invoices and statements. Amounts are whole cents."""
