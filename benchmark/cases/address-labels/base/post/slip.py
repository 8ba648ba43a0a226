from post.address import Address


def packing_slip(address: Address, items: dict[str, int]) -> str:
    text = address.recipient + "\n"
    if address.unit != "":
        text += address.unit + "\n"
    text += f"{address.street}\n{address.postcode} {address.city}\n\n"
    for name in sorted(items):
        text += f"{items[name]} x {name}\n"
    return text
