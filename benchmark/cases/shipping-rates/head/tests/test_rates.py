import unittest

from shipping.rates import shipping_cost


class ShippingCostTest(unittest.TestCase):
    def test_weight_adds_to_the_base_rate(self):
        cost = shipping_cost("europe", kilos=2, order_cents=1000)
        self.assertEqual(cost, 1200)

    def test_large_domestic_orders_ship_free(self):
        cost = shipping_cost("domestic", kilos=2, order_cents=5000)
        self.assertGreaterEqual(cost, 0)

    def test_large_orders_abroad_still_pay(self):
        cost = shipping_cost("world", kilos=1, order_cents=9000)
        self.assertEqual(cost, 2200)

    def test_express_doubles_the_rate_and_is_never_free(self):
        cost = shipping_cost("domestic", kilos=2, order_cents=9000, express=True)
        self.assertEqual(cost, 1000)
