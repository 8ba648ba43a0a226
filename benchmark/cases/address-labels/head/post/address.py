from dataclasses import dataclass


@dataclass(frozen=True)
class Address:
    recipient: str
    street: str
    city: str
    postcode: str
    unit: str = ""


def address_lines(address: Address) -> list[str]:
    unit = [address.unit] if address.unit else []
    return [address.recipient, *unit, address.street, f"{address.postcode} {address.city}"]
