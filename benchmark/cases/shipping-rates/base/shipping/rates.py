from shipping.zones import BASE_CENTS, PER_KILO_CENTS

FREE_FROM_CENTS = 5000


def shipping_cost(zone: str, kilos: int, order_cents: int) -> int:
    if zone == "domestic" and order_cents >= FREE_FROM_CENTS:
        return 0
    return BASE_CENTS[zone] + PER_KILO_CENTS[zone] * kilos
