"""From chosen products to a signed intent: the quote, the ceiling, and who must approve."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from bot.messages import cash, said
from bot.purchase import memory, policy, questions, trace
from bot.purchase.decisions import beside
from bot.purchase.desk import Desk
from bot.purchase.draft import Ask, Want
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Overtaken
from commerce.address import Address
from commerce.merchant import Terms
from ledger import approvals
from ledger.canonical import now
from ledger.cart import Line, goods
from ledger.database import Transaction
from ledger.intent import Intent

BUDGET = "general"


@dataclass(frozen=True)
class Quote:
    """One retailer's part of a request."""

    retailer: str
    wants: list[Want]
    lines: tuple[Line, ...]
    shipping: int
    terms: Terms
    currency: str

    @property
    def known(self) -> int:
        return goods(self.lines) + self.shipping + self.terms.fee

    @property
    def ceiling(self) -> int:
        listed = goods(self.lines)
        return policy.proposed_ceiling(listed, self.shipping, self.terms.fee, self.currency)


def propose(desk: Desk, purchase: Purchase, address: Address, log: trace.Log) -> Ask | None:
    """Commit the intent, one for each retailer; or return the question that must come first."""
    draft, currency = purchase.draft, desk.merchant.currency
    quotes = _quotes(desk, draft.wants, address, log)
    with desk.database.read() as connection:
        claimed = desk.store.claimed_by_others(connection, purchase)
    ceilings = [quote.ceiling for quote in quotes]
    if (budget := draft.total_budget()) is not None:
        room, known = max(budget - claimed, 0), sum(quote.known for quote in quotes)
        if known > room:
            return questions.about_budget(known, room, claimed + sum(ceilings), currency)
        ceilings = policy.shares(room, [(quote.known, quote.ceiling) for quote in quotes])
        if draft.ceiling and len(quotes) == 1:
            ceilings = [min(draft.ceiling, room)]

    with desk.store.commit(purchase) as transaction:
        desk.journal.lock(transaction)
        if desk.store.claimed_by_others(transaction.connection, purchase) > claimed:
            raise Overtaken
        trace.write(transaction, purchase.id, log)
        if len(quotes) > 1:
            draft.ceiling, draft.earlier = None, []
        for quote, ceiling in zip(quotes[1:], ceilings[1:], strict=True):
            origin = f"split:{purchase.id}:{purchase.revision}:{quote.retailer}"
            part = beside(purchase, origin, draft.model_copy(update={"wants": quote.wants}))
            _sign(desk, transaction, part, quote, ceiling, address)
            desk.store.add(transaction, part)
        draft.wants = quotes[0].wants
        _sign(desk, transaction, purchase, quotes[0], ceilings[0], address)
        _announce(desk, transaction, purchase, len(quotes), sum(ceilings))
    return None


def _quotes(desk: Desk, wants: list[Want], address: Address, log: trace.Log) -> list[Quote]:
    by_retailer: dict[str, list[Want]] = {}
    for want in wants:
        by_retailer.setdefault(want.product.merchant, []).append(want)

    def quote(retailer: str) -> Quote:
        part = by_retailer[retailer]
        lines = tuple(_line(want) for want in part)
        with log.timed("quote", f"{desk.merchant.route} unpaid quote", retailer=retailer):
            terms = desk.merchant.quote(lines, address)
        shipping = desk.merchant.shipping([want.product for want in part])
        return Quote(retailer, part, lines, shipping, terms, desk.merchant.currency)

    with ThreadPoolExecutor(len(by_retailer)) as pool:
        return list(pool.map(quote, by_retailer))


def _line(want: Want) -> Line:
    product = want.product
    return Line(
        product_id=product.product_id,
        url=product.url,
        title=product.title,
        quantity=want.count,
        unit_price=product.price,
    )


def _sign(
    desk: Desk,
    transaction: Transaction,
    purchase: Purchase,
    quote: Quote,
    ceiling: int,
    address: Address,
) -> None:
    draft, rules = purchase.draft, desk.settings.policy
    expires_at = now() + timedelta(hours=rules.expiry_hours)
    purchase.revision, purchase.claim = purchase.revision + 1, ceiling
    intent = Intent(
        workspace=purchase.workspace,
        purchase=purchase.id,
        revision=purchase.revision,
        requester=purchase.requester,
        merchant=quote.retailer,
        route=desk.merchant.route,
        lines=quote.lines,
        currency=quote.currency,
        shipping=quote.shipping,
        fee=quote.terms.fee,
        ceiling=ceiling,
        address=address.fingerprint(desk.journal.keys),
        address_label=address.label,
        deliver_by=draft.deadline,
        purpose=draft.purpose,
        rail="link",
        payee=quote.terms.payee,
        budget=BUDGET,
        approvers=tuple(policy.approvers(rules, purchase.requester, ceiling, quote.currency)),
        mode=desk.journal.mode,
        expires_at=min(expires_at, draft.deadline or expires_at),
    )
    intent_hash = approvals.propose(desk.journal, transaction, intent)
    purchase.move(State.REVIEW)
    draft.warnings = memory.recently_bought(desk, transaction.connection, purchase)
    decision = trace.Decision(
        step="propose",
        inputs={"known_costs": quote.known, "budget": draft.total_budget()},
        choice={"revision": intent.revision, "ceiling": ceiling, "intent_hash": intent_hash},
        why="set by the requester" if draft.ceiling else "known costs and an allowance for tax",
    )
    trace.write(transaction, purchase.id, [decision])


def _announce(
    desk: Desk, transaction: Transaction, purchase: Purchase, parts: int, ceiling: int
) -> None:
    total = cash(ceiling, desk.merchant.currency)
    if parts > 1:
        line = said("notice.split", parts=parts, ceiling=total)
        desk.notices.tell(transaction, Audience.thread_of(purchase), line)
    elif purchase.draft.reply:
        line = said("notice.updated", ceiling=total)
        desk.notices.tell(transaction, Audience.thread_of(purchase), line)
    purchase.draft.reply = False
