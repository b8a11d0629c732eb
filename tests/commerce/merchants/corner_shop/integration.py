"""The made-up shop's wiring. Appending it to INTEGRATIONS is all that adds the shop."""

from bot.home.checks import Diagnosis
from bot.integrations.integration import Integration
from tests.commerce.merchants.corner_shop.merchant import URL, CornerShop


class CornerShopIntegration(Integration):
    name = "Corner shop"
    gives = "staplers and tape"
    how_to_get = f"Ask at {URL}"
    serves = (CornerShop.traits.route,)
    # In the place of a URL and a key.
    till = None

    @property
    def on(self):
        return self.till is not None

    def connect(self, store, market, opened):
        merchant = CornerShop(self.till, store.journal.keys)
        market.routes[merchant.traits.route] = lambda: [merchant]

    def checks(self):
        yield Diagnosis("ok", self.name, f"it sells {len(self.till.prices)} things")
