from post.address import Address, address_lines


def packing_slip(address: Address, items: dict[str, int]) -> str:
    contents = [f"{count} x {name}" for name, count in sorted(items.items())]
    return "".join(f"{line}\n" for line in [*address_lines(address), "", *contents])
