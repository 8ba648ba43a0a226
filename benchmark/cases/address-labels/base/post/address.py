from dataclasses import dataclass


@dataclass(frozen=True)
class Address:
    recipient: str
    street: str
    city: str
    postcode: str
    unit: str = ""
