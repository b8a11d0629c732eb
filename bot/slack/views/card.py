"""The messages that show a purchase: its one card, and private copies for those who must act."""

from bot.messages import Said, cash, people, said
from bot.purchase.decisions import quote_again_button, reference
from bot.purchase.notices import Button
from bot.purchase.snapshot import Snapshot
from bot.purchase.states import ENDS, State
from bot.slack import aftercare
from bot.slack.views import blocks, cart, shop
from bot.slack.views.blocks import Message
from bot.slack.views.status import changes, status
from bot.slack.views.voice import Voice
from ledger.canonical import Json
from payments.pay_link import PayLinkRail

BEFORE_PAYMENT = (State.REVIEW, State.APPROVED, State.FUNDING)


def card(snapshot: Snapshot) -> Message:
    purchase = snapshot.purchase
    voice, reviewing = (
        Voice(purchase.language, purchase.draft.shop is not None),
        purchase.state == State.REVIEW,
    )
    headline = status(snapshot)
    shown = [*_mode(voice, snapshot), *_paragraphs(voice, headline, changes(snapshot))]
    if ask := purchase.draft.ask:
        shown += cart.found_so_far(voice, snapshot)
        shown += blocks.actions(
            _button(voice, snapshot, f"answer_{index}", choice.label, ask.id, index)
            for index, choice in enumerate(ask.choices)
        )
    if purchase.state == State.HANDED_OVER:
        shown += _paragraphs(voice, cart.wishes(snapshot))
    if _has_cart(snapshot):
        shown += [blocks.DIVIDER, *cart.lines(voice, snapshot, reviewing)]
        shown += [blocks.DIVIDER, cart.costs(voice, snapshot)]
    if reviewing:
        shown += _paragraphs(voice, cart.cautions(snapshot))
        shown.append(blocks.context("\n".join(map(voice.markdown, cart.assumptions(snapshot)))))
    shown += _paragraphs(voice, shop.proofs(snapshot))
    shown += aftercare.card_blocks(voice, snapshot)
    buttons = _card_buttons(voice, snapshot)
    if purchase.draft.shop and purchase.state != State.GATHERING:
        buttons.append(_button(voice, snapshot, "screenshots"))
    shown += [*blocks.actions(buttons), _small_print(voice, snapshot)]
    return Message(voice.markdown(headline[0]), shown)


def for_approver(snapshot: Snapshot, person: str, revision: int) -> Message:
    """The approver may not be in the card's channel, so this copy shows the whole cart too."""
    purchase, record = snapshot.purchase, snapshot.record
    voice = Voice(purchase.language, purchase.draft.shop is not None)
    if revision != purchase.revision or not _has_cart(snapshot):
        return _outdated(voice, snapshot)
    intent = record.intent
    headline, buttons = status(snapshot), []
    notification = headline[0]
    if purchase.state == State.REVIEW and person in snapshot.eligible:
        first, more = intent.lines[0].title, len(intent.lines) - 1
        who, ceiling = people(intent.requester), cash(intent.ceiling, intent.currency)
        what = said("direct.items" if more else "direct.item", title=first, more=more)
        notification = said("direct.notification", requester=who, ceiling=ceiling, what=what)
        purpose = (
            said("direct.purpose", purpose=intent.purpose)
            if intent.purpose
            else said("direct.no_purpose")
        )
        headline = [
            said("direct.approve", requester=who, ceiling=ceiling),
            purpose,
            cart.paid_by(snapshot),
        ]
        headline += cart.cautions(snapshot)
        buttons = [_button(voice, snapshot, one) for one in ("approve", "deny", "ask_changes")]
    shown = [*_mode(voice, snapshot), *_paragraphs(voice, headline), *blocks.actions(buttons)]
    shown += [*cart.short_lines(voice, snapshot), cart.costs(voice, snapshot)]
    return Message(voice.markdown(notification), [*shown, _small_print(voice, snapshot)])


def for_payer(snapshot: Snapshot, revision: int) -> Message:
    """The only lasting message that holds the wallet's page."""
    purchase, funding = snapshot.purchase, snapshot.purchase.funding
    voice = Voice(purchase.language, purchase.draft.shop is not None)
    if revision != purchase.revision or not _has_cart(snapshot):
        return _outdated(voice, snapshot)
    intent = snapshot.record.intent
    ceiling = cash(intent.ceiling, intent.currency)
    lines, buttons = status(snapshot), []
    if funding:
        remaining = cash(funding.remaining or 0, intent.currency)
        lines = [said(f"payer.{funding.status}", ceiling=ceiling, remaining=remaining)]
        lines += [said("payer.link_says", message=funding.message)] if funding.message else []
        if blocks.usable_url(funding.url):
            page = Button(
                label=said("button.open_link"), action="open_link", url=funding.url, primary=True
            )
            buttons.append(blocks.button(voice, page))
        if funding.status == "no_wallet":
            buttons.append(_button(voice, snapshot, "connect_wallet"))
        elif purchase.state == State.APPROVED:
            buttons.append(_button(voice, snapshot, "pay", said("button.pay_again")))
    elif purchase.state == State.APPROVED:
        at_cashier = intent.rail == PayLinkRail.name
        lines = [said("payer.cashier" if at_cashier else "payer.approved", ceiling=ceiling)]
        buttons.append(_button(voice, snapshot, "pay", said("button.pay", ceiling=ceiling)))
    if purchase.state in BEFORE_PAYMENT:
        buttons.append(_button(voice, snapshot, "cancel"))
    what = ", ".join(f"{line.quantity} × {line.title}" for line in intent.lines)
    shown = [*_mode(voice, snapshot), *_paragraphs(voice, lines)]
    shown.append({"type": "context", "elements": [blocks.plain(what, cart.LONGEST_TITLE)]})
    shown += [*blocks.actions(buttons), _small_print(voice, snapshot)]
    return Message(voice.markdown(lines[0]), shown)


def _has_cart(snapshot: Snapshot) -> bool:
    """A purchase that ended between two revisions has no cart that still means anything."""
    kinds = [entry.type for entry in snapshot.record.entries]
    latest = [kind for kind in kinds if kind in ("intent.proposed", "intent.superseded")][-1:]
    return latest == ["intent.proposed"]


def _outdated(voice: Voice, snapshot: Snapshot) -> Message:
    text = voice("direct.outdated", id=snapshot.purchase.id)
    return Message(text, [*_mode(voice, snapshot), blocks.section(text)])


def _card_buttons(voice: Voice, snapshot: Snapshot) -> list[Json]:
    purchase = snapshot.purchase
    if purchase.state == State.GATHERING and purchase.draft.ask is None:
        return [_button(voice, snapshot, "cancel", said("button.stop"))]
    if purchase.state in ENDS and purchase.state != State.HANDED_OVER and purchase.draft.wants:
        return [blocks.button(voice, quote_again_button(purchase))]
    offered = {
        State.GATHERING: ("edit", "cancel"),
        State.REVIEW: ("approve", "edit", "deny", "cancel"),
        State.APPROVED: ("edit", "cancel"),
        State.FUNDING: ("edit", "cancel"),
    }
    return [_button(voice, snapshot, action) for action in offered.get(purchase.state, ())]


def _button(
    voice: Voice, snapshot: Snapshot, action: str, label: Said | None = None, *more: object
) -> Json:
    one = Button(
        label=label or said(f"button.{action}"),
        action=action,
        value=reference(snapshot.purchase, *more),
        primary=action in ("approve", "pay", "connect_wallet"),
    )
    return blocks.button(voice, one, danger=action == "deny")


def _paragraphs(voice: Voice, *groups: list[Said]) -> list[Json]:
    return [blocks.section("\n".join(map(voice.markdown, lines))) for lines in groups if lines]


def _mode(voice: Voice, snapshot: Snapshot) -> list[Json]:
    return [] if snapshot.mode == "live" else [blocks.context(voice(f"mode.{snapshot.mode}"))]


def _small_print(voice: Voice, snapshot: Snapshot) -> Json:
    return blocks.context("  ·  ".join(map(voice.markdown, cart.small_print(snapshot))))
