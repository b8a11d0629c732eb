"""Putting the stand-ins back as they were when the fixture's home was written."""

import inspect
import json

from pydantic import TypeAdapter

from sandbox.link.login import DeviceLogin, Token
from sandbox.link.spending import SpendRequest
from sandbox.market import orders as meals
from sandbox.slack.workspace import Message
from sandbox.stores import orders as goods
from sandbox.zinc.records import Order


def load(sandbox, saved):
    _slack(sandbox.slack, saved["slack"])
    _link(sandbox.link, saved["link"])
    _zinc(sandbox.zinc, sandbox.link, saved["zinc"])
    _issuing(sandbox.issuing, saved["issuing"])
    clock = sandbox.world.clock
    _shop(sandbox.store, saved["store"], goods.Order, clock, bill=goods.Bill)
    _shop(
        sandbox.market, saved["market"], meals.Order, clock, bill=meals.Bill, address=meals.Address
    )


def _typed(shape, plain):
    return TypeAdapter(shape).validate_json(json.dumps(plain))


def _slack(slack, messages):
    slack.workspace.messages.update({one.ts: one for one in _typed(list[Message], messages)})


def _link(link, saved):
    link.spending.requests.update(_typed(dict[str, SpendRequest], saved["requests"]))
    link._logins._devices.update(_typed(dict[str, DeviceLogin], saved["devices"]))
    link._logins._access.update(_typed(dict[str, Token], saved["access"]))
    link._logins._refresh.update(_typed(dict[str, Token], saved["refresh"]))


def _zinc(zinc, link, saved):
    accounts = zinc._accounts
    zinc.api_key = accounts.live.key = saved["key"]
    accounts.live.balance = saved["balance"]
    accounts.by_key[zinc.api_key] = accounts.live
    charges = {one.charge.id: one.charge for one in link.spending.requests.values() if one.charge}
    route = next(one for one in zinc.routes if one.path == "/zinc/agent/orders")
    ordering = inspect.getclosurevars(route.endpoint).nonlocals["handler"].__self__
    for order in _typed(list[Order], saved["orders"]):
        order.account = accounts.by_key.setdefault(order.account.key, order.account)
        order.charge = order.charge and charges[order.charge.id]
        zinc._fulfilment.orders[order.id] = order
        ordering._by_key[order.account.kind, order.request.idempotency_key] = order


def _issuing(issuing, saved):
    account = issuing.account
    for name, objects in saved.items():
        getattr(account, name).update(objects)
    issuing.cardholder = account.cardholder["id"]
    for hold in account.authorizations.values():
        hold["card"] = account.cards[hold["card"]["id"]]


def _shop(shop, saved, order, clock, **shapes):
    shop.storage_state.__self__._login_token = saved["login"]
    for fields in saved["orders"]:
        parts = {name: _typed(shape, fields[name]) for name, shape in shapes.items()}
        shop.orders.append(order(clock, **fields | parts))
