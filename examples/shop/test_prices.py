import unittest

from prices import shipping


def cart(price):
    return [{"price": price, "quantity": 1}]


class ShippingTest(unittest.TestCase):
    def test_small_cart(self):
        self.assertEqual(shipping(cart(20)), 4.90)

    def test_large_cart(self):
        self.assertEqual(shipping(cart(80)), 0)
