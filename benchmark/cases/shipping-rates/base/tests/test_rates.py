import unittest

from shipping.rates import shipping_cost


class ShippingCostTest(unittest.TestCase):
    def test_weight_adds_to_the_base_rate(self):
        cost = shipping_cost("europe", 2, 1000)
        self.assertEqual(cost, 1200)

    def test_large_domestic_orders_ship_free(self):
        cost = shipping_cost("domestic", 2, 5000)
        self.assertEqual(cost, 0)

    def test_large_orders_abroad_still_pay(self):
        cost = shipping_cost("world", 1, 9000)
        self.assertEqual(cost, 2200)
