"""From chosen products to a signed intent: the quote, the ceiling, and who must approve."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bot import policy
from bot.assistant import memory
from bot.messages import cash, phrase
from bot.purchase import endings, trace
from bot.purchase.approval import approvers
from bot.purchase.approval.decisions import beside
from bot.purchase.cart import ceilings, questions
from bot.purchase.cart.draft import Ask, WantedItem
from bot.purchase.cart.sources import Source
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Overtaken
from commerce.address import Address
from commerce.merchant import Merchant, Terms
from ledger.journal.database import Transaction
from ledger.purchase import approvals
from ledger.values.canonical import now
from ledger.values.cart import Line, goods
from ledger.values.intent import Intent, Step


@dataclass(frozen=True)
class Quote:
    """One retailer's part of a request."""

    retailer: str
    wants: list[WantedItem]
    lines: tuple[Line, ...]
    shipping: int
    terms: Terms
    currency: str
    route: str
    # Where a checkout showed them.
    tax: int | None = None
    discount: int = 0

    @property
    def known(self) -> int:
        return goods(self.lines) + self._extras + self.terms.fee

    @property
    def ceiling(self) -> int:
        if self.tax is not None:
            return ceilings.rounded_up(self.known, self.currency)
        return ceilings.proposed_ceiling(
            goods(self.lines), self._extras, self.terms.fee, self.currency
        )

    @property
    def _extras(self) -> int:
        return self.shipping + (self.tax or 0) - self.discount


def propose(
    desk: Desk,
    purchase: Purchase,
    address: Address,
    source: Source,
    log: trace.Log,
    quotes: list[Quote] | None = None,
) -> Ask | None:
    """Commit the intent, one for each retailer; or return the question that must come first.

    Without `quotes`, the chosen products are quoted through the source's route.
    """
    draft = purchase.draft
    quotes = quotes or _quotes(desk.routes[source.rail], draft.wants, address, log)
    currency = purchase.currency = quotes[0].currency
    with desk.database.read() as connection:
        claimed = desk.store.claimed_by_others(connection, purchase)
    most = [quote.ceiling for quote in quotes]
    if (budget := draft.total_budget()) is not None:
        room, known = max(budget - claimed, 0), sum(quote.known for quote in quotes)
        if known > room:
            return questions.about_budget(known, budget, claimed, claimed + sum(most), currency)
        most = ceilings.shares(room, [(quote.known, quote.ceiling) for quote in quotes])
        if draft.ceiling and len(quotes) == 1:
            most = [min(draft.ceiling, room)]

    if len(quotes) > 1:
        draft.ceiling, draft.earlier = None, []
    parts = [purchase]
    for quote in quotes[1:]:
        origin = f"split:{purchase.id}:{purchase.revision}:{quote.retailer}"
        parts.append(beside(purchase, origin, draft.model_copy(update={"wants": quote.wants})))
    draft.wants = quotes[0].wants
    intents = [
        _intent(desk, part, quote, ceiling, address, source)
        for part, quote, ceiling in zip(parts, quotes, most, strict=True)
    ]
    for intent in intents:
        approvers.refresh_groups(desk, intent)
    with desk.store.commit(purchase) as transaction:
        desk.journal.lock(transaction)
        if desk.store.claimed_by_others(transaction.connection, purchase) > claimed:
            raise Overtaken
        trace.write(transaction, purchase.id, log)
        for part, intent in zip(parts, intents, strict=True):
            _sign(desk, transaction, part, intent)
            if part is not purchase:
                desk.store.add(transaction, part)
        _announce(desk, transaction, purchase, len(quotes), sum(most))
    return None


def _quotes(
    route: Merchant, wants: list[WantedItem], address: Address, log: trace.Log
) -> list[Quote]:
    by_retailer: dict[str, list[WantedItem]] = {}
    for want in wants:
        by_retailer.setdefault(want.product.merchant, []).append(want)

    def quote(retailer: str) -> Quote:
        part = by_retailer[retailer]
        lines = tuple(_line(want) for want in part)
        with log.timed("quote", f"{route.route} unpaid quote", retailer=retailer):
            terms = route.quote(lines, address)
        shipping = route.shipping([want.product for want in part])
        return Quote(retailer, part, lines, shipping, terms, route.currency, route.route)

    with ThreadPoolExecutor(len(by_retailer)) as pool:
        return list(pool.map(quote, by_retailer))


def _line(want: WantedItem) -> Line:
    product = want.product
    return Line(
        product_id=product.product_id,
        url=product.url,
        title=product.title,
        quantity=want.count,
        unit_price=product.price,
    )


def _intent(
    desk: Desk, purchase: Purchase, quote: Quote, ceiling: int, address: Address, source: Source
) -> Intent:
    """All but the approvers, whom the policy names from the rest."""
    draft, rules = purchase.draft, desk.settings.policy
    expires_at = policy.expires_at(rules, now(), desk.settings.time_zone)
    words = [text for want in quote.wants for text in (want.item.query, want.product.title)]
    return Intent(
        workspace=purchase.workspace,
        purchase=purchase.id,
        revision=purchase.revision + 1,
        requester=purchase.requester,
        merchant=quote.retailer,
        route=quote.route,
        lines=quote.lines,
        currency=quote.currency,
        shipping=quote.shipping,
        fee=quote.terms.fee,
        tax=quote.tax,
        discount=quote.discount,
        ceiling=ceiling,
        address=address.fingerprint(desk.journal.keys),
        address_label=address.label,
        deliver_by=draft.deadline,
        purpose=draft.purpose,
        category=draft.category or policy.categorize(rules, words),
        rail=source.rail,
        payee=quote.terms.payee,
        budget=source.name,
        period=source.period,
        policy=policy.version(rules),
        approvers=(Step(stage=0, any_of=()),),
        mode=desk.journal.mode,
        expires_at=min(expires_at, draft.deadline or expires_at),
    )


def _sign(desk: Desk, transaction: Transaction, purchase: Purchase, intent: Intent) -> None:
    draft = purchase.draft
    verdict = approvers.verdict(desk, transaction.connection, intent)
    judged = trace.Decision(step="policy", choice=verdict.rule, why=" ".join(verdict.why))
    trace.write(transaction, purchase.id, [judged])
    if verdict.blocked:
        why = phrase("ending.blocked", reason=verdict.blocked)
        endings.end(desk, transaction, purchase, State.DENIED, why)
        return
    intent = intent.model_copy(update={"approvers": verdict.steps})
    intent_hash = approvals.propose(desk.journal, transaction, intent)
    purchase.move(State.REVIEW)
    purchase.revision, purchase.claim = intent.revision, intent.ceiling
    purchase.budget, purchase.rule = intent.budget, verdict.rule
    draft.warnings = memory.recently_bought(desk, transaction.connection, purchase)
    if verdict.counted_recent:
        draft.warnings.append(
            phrase("caution.counted_recent", days=desk.settings.policy.window_days)
        )
    if not verdict.completable:
        draft.warnings.append(phrase("caution.incompletable"))
    decision = trace.Decision(
        step="propose",
        inputs={"goods": goods(intent.lines), "budget": draft.total_budget()},
        choice={"revision": intent.revision, "ceiling": intent.ceiling, "intent_hash": intent_hash},
        why="set by the requester" if draft.ceiling else "known costs and an allowance for tax",
    )
    trace.write(transaction, purchase.id, [decision])


def _announce(
    desk: Desk, transaction: Transaction, purchase: Purchase, parts: int, ceiling: int
) -> None:
    total = cash(ceiling, purchase.currency)
    if parts > 1:
        line = phrase("notice.split", parts=parts, ceiling=total)
        desk.notices.tell(transaction, Audience.thread_of(purchase), line)
    elif purchase.draft.reply and purchase.state == State.REVIEW:
        line = phrase("notice.updated", ceiling=total)
        desk.notices.tell(transaction, Audience.thread_of(purchase), line)
    purchase.draft.reply = False
