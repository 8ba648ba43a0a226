class Invalid(Exception):
    pass


class OutOfStock(Exception):
    pass
