"""Choose a merchant on a marketplace, and its dishes."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from commerce.listing import Listing
from commerce.matching import Match
from commerce.matching.dishes import is_any_meal, is_served_as_meal
from commerce.merchants.browser.choosing import queries, ranked
from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading.catalogue import offers
from commerce.merchants.browser.reading.merchants import (
    SellerTile,
    in_requested_order,
    merchants_on,
)
from commerce.merchants.browser.reading.summary import ExpectedLine
from commerce.merchants.browser.steps.searching import pages, search
from commerce.merchants.browser.steps.selecting import candidate_of, refusal, settled
from commerce.plan import Pick, Plan, Why
from ledger.values.money import whole_unit

MERCHANTS_COMPARED = 3
# Menus do not show the charge for packing a portion, which is seldom more than this.
_PACKING_ALLOWANCE = 2


@dataclass(frozen=True)
class SellerMenu:
    merchant: SellerTile
    # For each errand, every dish that was considered, and the one that was chosen if any.
    matches: list[list[Match]]
    chosen: list[tuple[ExpectedLine, Pick] | None]

    @property
    def goods(self) -> Decimal:
        items = [pair[0] for pair in self.chosen if pair]
        return sum(((item.price or Decimal(0)) * item.quantity for item in items), Decimal(0))


def _is_unfit(dish: Listing, count: int, merchant: SellerTile, plan: Plan) -> tuple[bool, bool]:
    """Whether the dish alone is under the merchant's minimum, and whether it is over budget."""
    unit = whole_unit(dish.currency)
    cost = dish.price * count + (merchant.delivery_fee + _PACKING_ALLOWANCE * count) * unit
    if not is_any_meal(plan.errands[0].wish.query):
        return False, False
    return dish.price * count < merchant.minimum * unit, cost > (plan.budget or cost)


def _meal_at(tab: Tab, merchant: SellerTile, plan: Plan) -> SellerMenu:
    view = tab.open(merchant.url)
    menu = {}
    for offer in tab.until(offers, 2):
        candidate = candidate_of(tab, view, offer)
        about = {"seller": merchant.name, "rating": merchant.rating}
        candidate = replace(candidate, listing=candidate.listing.model_copy(update=about))
        menu[candidate.listing] = candidate
    meal = SellerMenu(merchant, [ranked(errand, menu) for errand in plan.errands], [])
    for errand, matches in zip(plan.errands, meal.matches, strict=True):
        exact = [one for one in matches if one.exact and one.listing.available]
        if len(plan.errands) == 1:
            exact.sort(key=lambda one: _is_unfit(one.listing, errand.wish.quantity, merchant, plan))
        best = next(iter(exact), None)
        others = (one.listing for one in matches)
        meal.chosen.append(settled(errand, menu[best.listing], best, others) if best else None)
    return meal


def _listed(tab: Tab) -> list[SellerTile]:
    return list({one.name: one for view in pages(tab) for one in merchants_on(view)}.values())


def _selling(tab: Tab, plan: Plan) -> list[SellerTile]:
    for query in queries(plan.errands[0], chinese=True):
        if search(tab, query) and (found := in_requested_order(_listed(tab), plan)):
            return found
    return []


def _best(meals: list[SellerMenu], plan: Plan) -> SellerMenu:
    """Fit, then budget, then the requested order, then delivery time."""

    def place(meal: SellerMenu) -> tuple[object, ...]:
        picks = [pair[1] for pair in meal.chosen if pair]
        cost = meal.goods + meal.merchant.delivery_fee
        pairs = zip(plan.errands, picks, strict=True)
        return (
            sum(is_served_as_meal(errand.wish, pick.listing) for errand, pick in pairs),
            plan.budget is not None and cost * whole_unit(picks[0].listing.currency) > plan.budget,
            _is_unfit(picks[0].listing, plan.errands[0].wish.quantity, meal.merchant, plan),
            cost if plan.sort == "cheapest" else meals.index(meal) if plan.sort else 0,
            meal.merchant.minutes or 0,
        )

    return min(meals, key=place)


def choose_meal(
    tab: Tab, plan: Plan, *, has_more: bool
) -> tuple[str, list[tuple[ExpectedLine, Pick]]]:
    """Starts on the list of merchants. `has_more` says that the order has other lines too."""
    everyone = in_requested_order(_listed(tab), plan)
    if not everyone:
        raise tab.stop(Why.NOT_FOUND, "No open merchant fits the request: not found.", errand=0)
    meals: list[SellerMenu] = []
    is_narrowed = bool(plan.cuisine or plan.seller) or len(everyone) <= MERCHANTS_COMPARED
    is_narrowed |= is_any_meal(plan.errands[0].wish.query)
    for by_search in (False, True) if is_narrowed else (True, False):
        tab.stage = "searching"
        merchants = _selling(tab, plan) if by_search else everyone
        tab.stage = "selecting"
        new = [one for one in merchants if all(one.name != meal.merchant.name for meal in meals)]
        meals += [_meal_at(tab, merchant, plan) for merchant in new[:MERCHANTS_COMPARED]]
        if whole := [meal for meal in meals if all(meal.chosen)]:
            break
    else:
        nearest = max(meals, key=lambda meal: sum(map(bool, meal.chosen)))
        at = nearest.chosen.index(None)
        raise refusal(tab, plan.errands[at], at, [m for meal in meals for m in meal.matches[at]])
    now = datetime.now(UTC)
    in_time = [
        meal
        for meal in whole
        if not plan.deadline or now + timedelta(minutes=meal.merchant.minutes or 0) <= plan.deadline
    ]
    if not in_time:
        raise tab.stop(Why.TOO_LATE, "No merchant that sells it can deliver in time.")
    enough = [meal for meal in in_time if has_more or meal.goods >= meal.merchant.minimum]
    if not enough:
        merchant = _best(in_time, plan).merchant
        message = f"The order is below the minimum of {merchant.minimum} at {merchant.name}."
        raise tab.stop(Why.BELOW_MINIMUM, message)
    meal = _best(enough, plan)
    return meal.merchant.name, list(filter(None, meal.chosen))
