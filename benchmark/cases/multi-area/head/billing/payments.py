from billing.amounts import to_cents


def record_payment(db, customer_id: int, amount: str, reference: str) -> None:
    db.execute(
        "INSERT INTO payments (customer_id, amount_cents, reference) VALUES (%s, %s, %s)",
        (customer_id, to_cents(amount), reference),
    )


def payments_of(db, customer_id: int) -> list[tuple[int, str]]:
    rows = db.execute("SELECT amount_cents, reference FROM payments WHERE customer_id = %s", (customer_id,))
    return rows.fetchall()
