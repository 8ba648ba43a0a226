import threading

from warehouse.errors import OutOfStock


class Inventory:
    def __init__(self, available: dict[str, int]) -> None:
        self._available = dict(available)
        self._lock = threading.Lock()

    def reserve(self, sku: str, quantity: int) -> int:
        """Set stock aside for an order, and return how much is left."""
        with self._lock:
            if sku not in self._available:
                raise OutOfStock(sku)
            self._available[sku] -= quantity
            return self._available[sku]
