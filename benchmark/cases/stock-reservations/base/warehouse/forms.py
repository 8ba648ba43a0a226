from warehouse.errors import Invalid


def reservation_form(data: dict) -> tuple[str, int]:
    sku, quantity = data.get("sku"), data.get("quantity")
    if not isinstance(sku, str):
        raise Invalid("sku: expected text")
    if type(quantity) is not int:
        raise Invalid("quantity: expected a whole number")
    return sku, quantity
