"""The job that publishes a person's App Home, which only they can see."""

from sqlalchemy import select

from bot.home.settings import Settings
from bot.purchase import snapshot
from bot.purchase.cart import places
from bot.purchase.market import Market
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.purchase.tables import absences, purchases
from bot.runtime.jobs import Job
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from bot.slack.tables import surfaces
from bot.slack.views import blocks
from bot.slack.views.home import Overview, home
from bot.slack.views.renderer import Renderer
from ledger.books import budgets
from ledger.journal.database import Transaction
from ledger.values.canonical import now

HOME = "home"
ROWS = 15


def redraw(store: Store, transaction: Transaction, person: str) -> None:
    store.jobs.enqueue(transaction, Job(HOME, person))


def publish(
    store: Store, settings: Settings, market: Market, api: SlackApi, directory: Directory, job: Job
) -> None:
    person = job.subject
    if member := directory.member(person):
        shown = home(Renderer(member.language), _overview(store, settings, market, person))
    else:
        shown = [blocks.section(Renderer("en")("refused.not_a_member"))]
    api.call("views_publish", user_id=person, view={"type": "home", "blocks": shown})


def _overview(store: Store, settings: Settings, market: Market, person: str) -> Overview:
    asked = select(surfaces.c.purchase).where(
        surfaces.c.purchase == purchases.c.id, surfaces.c.name.like(f"approver:%:{person}")
    )
    with store.database.read() as connection:
        own = store.find(connection, purchases.c.requester == person)
        open_carts = store.find(connection, purchases.c.state == State.REVIEW.value, asked.exists())
        standings = budgets.standings(connection, store.journal.keys.trusted, now())
        address = places.home(store, connection, person)
        away = connection.scalar(select(absences.c.since).filter_by(person=person)) is not None
    waiting = [snapshot.take(store, settings, market, one.id) for one in open_carts]
    return Overview(
        mode=store.journal.mode,
        requests=[snapshot.take(store, settings, market, one.id) for one in own[:ROWS]],
        to_approve=[one for one in waiting if person in one.eligible][:ROWS],
        budgets=[one for one in standings if one[0].includes(person) or one[0].owner == person][
            :ROWS
        ],
        wallet_connected=wallet.connected(person) if (wallet := market.wallet) else None,
        sells=next(market.merchants(), None) is not None,
        offices=[office.label for office in settings.offices],
        address=address,
        away=away if person in settings.policy.delegates else None,
    )
