"""The steps of paying any vendor, as people take them in Slack."""

import base64

from tests.support.office import REQUESTER, buttons, words

REWIRING = "approve $3,850 to Bright Electric for rewiring"
PLUMBER = "pay $400 to Pipe Works for the sink"
TAXI = "I paid $46.20 for a taxi yesterday"
FIGMA = "a Figma seat, $15 a month"
APPROVER, FINANCE, BUYER = "UAPPROVER", "UFINANCE", "UBYSTANDER"
DAY = 86_400


def upload(content, name="invoice.pdf"):
    return [{"name": name, "content_base64": base64.b64encode(content).decode()}]


def approve(office):
    office.click("approve", on=office.card())
    if office.purchase().state == "review":
        office.click("approve", APPROVER, on=office.card())


def approved(office, text=PLUMBER, **more):
    thread = office.say(text, **more)
    approve(office)
    return thread


def task(office, person=BUYER):
    def is_task(message):
        return ":task:" in (message.get("metadata") or {}).get("event_payload", {}).get("id", "")

    return next(filter(is_task, reversed(office.direct(person))), None)


def press(office, action, person=BUYER, **more):
    office.click(action, person, on=task(office, person), **more)


def mark_paid(office, person=BUYER, **values):
    press(office, "mark_paid", person)
    return office.submit(person, **values)


def shown(office):
    return words(office.card())


def offered(message):
    return list(buttons(message))


def owed(office, person=REQUESTER):
    balances = (office.store.record(one.id).balances for one in office.purchases())
    return -sum(n for found in balances for (name, _), n in found.items() if name.endswith(person))
