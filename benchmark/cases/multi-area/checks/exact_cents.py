from billing.amounts import to_cents

assert to_cents("19.99") == 1999, to_cents("19.99")
