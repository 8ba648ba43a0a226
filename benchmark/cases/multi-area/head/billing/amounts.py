import re

AMOUNT = re.compile(r"[0-9]{1,7}(\.[0-9]{1,2})?")


def to_cents(amount: str) -> int:
    """Turn an amount typed at the checkout, such as "12.50", into cents."""
    amount = amount.strip()
    if not AMOUNT.fullmatch(amount):
        raise ValueError(f"not an amount: {amount!r}")
    return int(float(amount) * 100)
