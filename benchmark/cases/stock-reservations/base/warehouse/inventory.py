import threading

from warehouse.errors import Invalid, OutOfStock


class Inventory:
    def __init__(self, available: dict[str, int]) -> None:
        self._available = dict(available)
        self._lock = threading.Lock()

    def reserve(self, sku: str, quantity: int) -> int:
        """Set stock aside for an order, and return how much is left."""
        if quantity < 1:
            raise Invalid("bad quantity")
        with self._lock:
            if sku not in self._available:
                raise OutOfStock(sku)
            if quantity > self._available[sku]:
                raise OutOfStock(sku)
            self._available[sku] -= quantity
            return self._available[sku]
