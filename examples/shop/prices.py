"""What a cart costs, in dollars."""

FREE_SHIPPING_FROM = 50
SHIPPING = 4.90


def subtotal(items):
    return sum(item["price"] * item["quantity"] for item in items)


def shipping(items):
    if subtotal(items) > FREE_SHIPPING_FROM:
        return 0
    return SHIPPING
