from post.address import Address


def label(address: Address) -> str:
    lines = [address.recipient]
    if address.unit:
        lines.append(address.unit)
    lines.append(address.street)
    lines.append(address.postcode + " " + address.city)
    return "\n".join(line.upper() for line in lines)
