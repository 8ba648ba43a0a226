from post.address import Address, address_lines


def label(address: Address) -> str:
    return "\n".join(address_lines(address)).upper()
