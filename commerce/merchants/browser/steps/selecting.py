"""Find the product that one errand asks for, and be sure of it on its own page."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from commerce.listing import Listing
from commerce.matching import Match, judge
from commerce.matching.dishes import is_chinese
from commerce.merchants.browser.choosing import (
    asked_value,
    may_yet_match,
    queries,
    ranked,
    shared_words,
    spelt_out,
)
from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.near_misses import VARIANT_TAG, per_pack
from commerce.merchants.browser.reading.catalogue import ProductTile, address_of, offers, product_on
from commerce.merchants.browser.reading.options import OptionGroup, choices_of
from commerce.merchants.browser.reading.orders import currency_on
from commerce.merchants.browser.reading.summary import ExpectedLine
from commerce.merchants.browser.reading.titles import is_cut, same_name
from commerce.merchants.browser.reading.tree import View, key
from commerce.merchants.browser.steps.adding import locate
from commerce.merchants.browser.steps.searching import MOST_SHELVES, pages, search, shelves
from commerce.merchants.browser.steps.variants import Variant, choose_variant, offer_named
from commerce.plan import Errand, Pick, Stopped, Why
from ledger.values.money import whole_unit

MOST_PRODUCT_PAGES = 8
_MOST_COMPARED = 4
_SHELVES_AFTER_A_SEARCH = 2
_OTHERS = 4
VALUE_MARK = " / "


@dataclass(frozen=True)
class Candidate:
    """`listing` is what is ranked: its title spells out the variant."""

    listing: Listing
    item: ExpectedLine
    undecided: OptionGroup | None = None

    @property
    def shown(self) -> Listing:
        title = ", ".join(filter(None, (self.item.title, VALUE_MARK.join(self.item.variant))))
        return self.listing.model_copy(update={"title": title})


def candidate_of(
    tab: Tab, view: View, offer: ProductTile, variant: Variant | None = None, url: str | None = None
) -> Candidate:
    variant = variant or Variant()
    url = url or (offer.opener.url if offer.opener else "") or view.url
    has_page = (offer.heading and not offer.heading.within("dialog")) or url != view.url
    place = address_of(url) if has_page else f"{address_of(url)}#{key(offer.title)}"
    product_id = hashlib.sha256(repr((place, variant.values)).encode()).hexdigest()[:16]
    currency = currency_on(view, tab.site.currency) or "USD"
    details = offer.details if offer.heading or not offer.opener else []
    can_add = bool(offer.add and not offer.add.disabled)
    if variant.values or variant.undecided:
        available = variant.available and (can_add or bool(variant.undecided))
    else:
        available = variant.available and not offer.sold_out and (can_add or not offer.heading)
    listing = Listing(
        merchant=tab.site.name,
        product_id=product_id,
        url=url,
        title=", ".join((offer.title, *map(spelt_out, variant.values))),
        price=int((offer.price or Decimal(0)) * whole_unit(currency)),
        currency=currency,
        description="\n".join(details),
        tags=tuple(VARIANT_TAG + value for value in variant.values),
        rating=None if offer.heading else offer.rating,
        available=available,
    )
    values, rivals = tuple(variant.values), tuple(variant.rivals)
    item = ExpectedLine(product_id, url, offer.title, 1, values, rivals, price=offer.price)
    return Candidate(listing, item, variant.undecided)


def settled(
    errand: Errand, best: Candidate, match: Match, others: Iterable[Listing]
) -> tuple[ExpectedLine, Pick]:
    packs = -(-errand.wish.quantity // per_pack(errand, match))
    item = replace(best.item, quantity=packs, note=errand.note)
    rest = [
        one for one in others if one.product_id != item.product_id and one.price and one.available
    ]
    return item, Pick(best.shown, match.pack_size, match.checks, tuple(rest[:_OTHERS]))


def _require_decided(tab: Tab, candidate: Candidate, at: int) -> None:
    if choice := candidate.undecided:
        values = ", ".join(value.name for value in choice.values[:12])
        message = f"“{candidate.item.title}” needs a choice of {choice.name or 'option'}: {values}."
        raise tab.stop(Why.OPTION_NEEDED, message, errand=at)


def take_named(tab: Tab, errand: Errand, at: int) -> tuple[ExpectedLine, Pick]:
    """The product that the errand pins or links to, whether or not its words match."""
    tab.stage = "selecting"
    pin, values = errand.pinned, []
    offer: ProductTile | None
    if pin:
        values = [tag.removeprefix(VARIANT_TAG) for tag in pin.tags if tag.startswith(VARIANT_TAG)]
        title = pin.title.removesuffix(f", {VALUE_MARK.join(values)}")
        offer = locate(tab, ExpectedLine(pin.product_id, pin.url, title, 1), at)
    else:
        tab.open(errand.url or tab.site.url)
        offer = tab.until(product_on, 2)
    if not offer:
        raise tab.stop(Why.NOT_FOUND, "The link does not lead to a product: not found.", errand=at)
    url, name = tab.view.url, offer.title

    def asked(names: Sequence[str]) -> str | None:
        return next((one for one in names if one in values), asked_value(errand, names, name))

    offer, variant = choose_variant(tab, offer, asked)
    candidate = candidate_of(tab, tab.view, offer, variant, url)
    if not candidate.listing.available or not set(values) <= set(variant.values):
        raise tab.stop(Why.OUT_OF_STOCK, f"“{name}” is out of stock.", errand=at)
    _require_decided(tab, candidate, at)
    listing = candidate.listing.model_copy(update={"seller": pin.seller if pin else None})
    match = next(iter(ranked(errand, [listing])), None) or judge(errand.wish, listing)
    checks = tuple(check for check in match.checks if pin or check.kind != "product")
    return settled(errand, replace(candidate, listing=listing), replace(match, checks=checks), ())


def refusal(tab: Tab, errand: Errand, at: int, matches: Sequence[Match]) -> Stopped:
    near = [one.listing for one in matches if one.listing.available and one.listing.price][:_OTHERS]
    if gone := [one.listing for one in matches if one.exact and not one.listing.available]:
        message = f"“{gone[0].title}” is out of stock."
        return tab.stop(Why.OUT_OF_STOCK, message, errand=at, near_misses=near)
    message = f"Nothing at {tab.site.name} matches “{errand.wish.query}”: not found."
    return tab.stop(Why.NOT_FOUND, message, errand=at, near_misses=near)


class _Listed(NamedTuple):
    """A product as a list shows it, and the page of that list."""

    candidate: Candidate
    offer: ProductTile
    view: View


class ProductStep:
    def __init__(self, tab: Tab, errand: Errand) -> None:
        self._tab, self._errand = tab, errand
        self._listed: dict[str, _Listed] = {}
        self._tried: set[str] = set()
        self._examined: dict[Listing, Candidate] = {}
        self._opened = 0

    def _examine_here(self, offer: ProductTile) -> None:
        tab, url = self._tab, self._tab.view.url
        offer, variant = choose_variant(
            tab, offer, lambda values: asked_value(self._errand, values, offer.title)
        )
        candidate = candidate_of(tab, tab.view, offer, variant, url)
        self._examined[candidate.listing] = candidate

    def _collect(self, view: View) -> None:
        own = product_on(view)
        for offer in (*([own] if own else []), *offers(view)):
            if not (own and offer is not own and same_name(offer.title, own.title)):
                candidate = candidate_of(self._tab, view, offer)
                known = self._listed.get(candidate.item.product_id)
                if not known or offer.price is not None or known.offer.price is None:
                    self._listed[candidate.item.product_id] = _Listed(candidate, offer, view)

    def _examine(self, candidate: Candidate, offer: ProductTile, view: View) -> None:
        tab = self._tab
        self._tried.add(candidate.item.product_id)
        if not offer.opener and not choices_of(offer):
            self._examined[candidate.listing] = candidate
            return
        self._opened += 1
        if offer.opener and offer.opener.url:
            _ = tab.follow(offer.opener) if tab.view is view else tab.open(offer.opener.url)
        else:
            if tab.view is not view:
                tab.open(view.url)
                # "Show more" may have to be pressed again.
                cards = (one for page in pages(tab) for one in offers(page))
                again = (one for one in cards if one.title == offer.title)
                offer = product_on(tab.view, offer.title) or next(again, offer)
            if not offer.opener:
                self._examine_here(offer)
                return
            tab.click(offer.opener)
        patience_seconds = 2 if offer.price is not None else 0
        if own := tab.until(lambda page: product_on(page, offer.title), patience_seconds):
            self._examine_here(own)
        elif offer.price is not None and (card := offer_named(tab.view, offer.title)):
            self._examine_here(card)
        else:
            self._collect(tab.view)

    def _matches(self) -> list[Match]:
        return ranked(self._errand, self._examined)

    def _best(self) -> Match | None:
        return next((one for one in self._matches() if one.exact and one.listing.available), None)

    def _unopened(self) -> list[_Listed]:
        return [one for place, one in self._listed.items() if place not in self._tried]

    def _promising(self) -> list[tuple[Match | None, _Listed]]:
        waiting = {one.candidate.listing: one for one in self._unopened()}
        found = list(filter(may_yet_match, ranked(self._errand, waiting)))
        found.sort(key=lambda match: (not match.exact, not match.listing.available))
        # Among cards with prices, a link without one is a shelf or a filter.
        priced = [match for match in found if waiting[match.listing].offer.price is not None]
        if any(match.exact for match in priced):
            found = priced
        cut = [
            one for one in waiting if is_cut(one.title) and shared_words(self._errand, one.title)
        ]
        matched = [(match, waiting[match.listing]) for match in found]
        return [*matched, *((None, waiting[one]) for one in cut)]

    def _decide(self) -> Match | None:
        """Opens the likeliest products until one is certain, and no unpriced one may be better."""
        while self._opened < MOST_PRODUCT_PAGES and (promising := self._promising()):
            match, listed = promising[0]
            if best := self._best():
                is_unpriced = listed.offer.price is None
                is_rival = match and match.exact and len(self._examined) < _MOST_COMPARED
                ahead = match and ranked(self._errand, [match.listing, best.listing])[0].listing
                if not (is_rival and (is_unpriced or ahead != best.listing)):
                    break
            self._examine(*listed)
        return self._best()

    def _among(self, views: Iterable[View]) -> Match | None:
        """A plain request ends at the first page with a match; "cheapest" has to see them all."""
        for view in views:
            self._collect(view)
            has_exact = any(match and match.exact for match, _ in self._promising())
            if has_exact and not self._errand.wish.sort and (best := self._decide()):
                return best
        return self._decide()

    def find(self, at: int) -> tuple[ExpectedLine, Pick]:
        tab, errand = self._tab, self._errand
        tab.stage = "searching"
        best, can_search = None, True
        for query in queries(errand, chinese=is_chinese(tab.view.text)):
            can_search = search(tab, query) is not None
            if not can_search or (best := self._among(pages(tab))):
                break
            if any(match.exact for match in self._matches()):
                break
        if not best and not any(match.exact for match in self._matches()):
            most = _SHELVES_AFTER_A_SEARCH if can_search else MOST_SHELVES
            best = self._among(shelves(tab, errand, most))
        tab.stage = "selecting"
        unopened = [one.candidate.listing for one in self._unopened()]
        shown = {listing: candidate.shown for listing, candidate in self._examined.items()}
        seen = [
            replace(match, listing=shown.get(match.listing, match.listing))
            for match in ranked(errand, [*self._examined, *unopened])
        ]
        if not best:
            raise refusal(tab, errand, at, seen)
        candidate = self._examined[best.listing]
        _require_decided(tab, candidate, at)
        return settled(errand, candidate, best, (match.listing for match in seen))
