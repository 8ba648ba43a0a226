from warehouse.errors import Invalid, OutOfStock
from warehouse.forms import reservation_form
from warehouse.inventory import Inventory


def post_reservation(inventory: Inventory, data: dict) -> tuple[int, dict]:
    try:
        return 201, {"left": inventory.reserve(*reservation_form(data))}
    except Invalid as error:
        return 400, {"error": str(error)}
    except OutOfStock as error:
        return 409, {"error": f"not enough of {error}"}
