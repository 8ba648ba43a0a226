from warehouse.api import post_reservation
from warehouse.inventory import Inventory

answer = post_reservation(Inventory({"lamp": 2}), {"sku": "lamp", "quantity": 5})
assert answer[0] == 409, answer
