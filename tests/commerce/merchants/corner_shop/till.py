"""The made-up shop's own side: what a real one would run behind its API."""

import json


class Till:
    """`charge(number, amount, currency)` is its card reader."""

    def __init__(self, charge):
        self.charge, self.orders = charge, {}
        self.prices, self.delivery = {"Stapler": 1200, "Tape": 250}, 300
        self.loses_a_reply = False

    def order(self, request, card_number):
        """The order's number, or None if the card is declined. Each call is a new order."""
        asked = json.loads(request)
        total = self.delivery + sum(self.prices[name] * n for name, n in asked["items"].items())
        if not self.charge(card_number, total, "USD"):
            return None
        number = f"C{len(self.orders) + 1}"
        self.orders[number] = asked | {"total": total}
        if self.loses_a_reply:
            self.loses_a_reply = False
            raise TimeoutError
        return number
