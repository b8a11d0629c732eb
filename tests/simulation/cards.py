"""What a shop does with a card, and how Stripe's questions and events reach Earmark."""

import math
from functools import partial

from bot.runtime.jobs import Job
from payments.rails.issuing.decision import decide
from payments.rails.issuing.objects import Event, Hold

EVENT = "stripe_event"


class Cards:
    def __init__(self, world):
        self._world, self._scheduler, self._events = world, world.scheduler, []
        self._stripe = world.outside.stripe
        self._stripe.webhooks.ask, self._stripe.webhooks.announce = self._ask, self._announce

    def charge(self, card, total):
        """Returns what gives the money back, or None if the card is declined."""
        link, network = self._world.outside.link, self._stripe.network
        for request in link.spending.requests.values():
            if request.token == card.number:
                paid = link.charge_card(card.number, total, "USD")
                return partial(link.spending.refund, request.charge, total) if paid else None
        hold = network.charge(card.number, total, cvc=card.cvc)
        if not hold["approved"]:
            return None
        held = self._stripe.account.authorizations[hold["id"]]

        def capture():
            if held["status"] == "pending":
                network.capture(hold["id"])

        def undo():
            if held["status"] == "pending":
                network.reverse(hold["id"])
            else:
                network.refund(card.number, total)

        self._scheduler.after(self._scheduler.seconds(1, 3600), capture)
        if self._strikes(0.05, "shop charges the card again"):
            again = partial(network.charge, card.number, total, cvc=card.cvc)
            self._scheduler.after(self._scheduler.seconds(0.01, 600), again)
        return undo

    def receive(self, job):
        self._world.server.cards.receive(Event.model_validate_json(self._events[int(job.token)]))

    def add_facts(self, found):
        account = self._stripe.account
        for card in account.cards.values():
            facts = found[card["metadata"]["purchase"]]
            moved = [
                one["amount"] for one in account.transactions.values() if one["card"] == card["id"]
            ]
            facts.charges += [-amount for amount in moved if amount < 0]
            facts.refunded += sum(amount for amount in moved if amount > 0)
            facts.usable += [card["id"]] if card["status"] == "active" else []
            facts.holds += sum(one["approved"] for one in account.on(card))

    def _ask(self, question):
        server = self._world.server
        if not server.up or self._strikes(0.03, "card question lost"):
            return False, "webhook_timeout"
        hold = Hold.model_validate(Event.model_validate_json(question).data.object)
        approved = decide(server.store.journal, hold, math.inf)
        if self._strikes(0.03, "card answer lost"):
            return False, "webhook_timeout"
        return approved, "webhook_approved" if approved else "webhook_declined"

    def _announce(self, type, subject):
        if type.startswith("issuing_card.") or self._strikes(0.1, "event lost"):
            return
        self._events.append(self._stripe.webhooks.event(type, subject))
        for copy in range(2 if self._strikes(0.1, "event repeated") else 1):
            longest_seconds = 7200 if self._strikes(0.2, "event delayed") else 2
            job = Job(EVENT, f"event {len(self._events)}.{copy}", str(len(self._events) - 1))
            deliver = partial(self._world.server.ready, job)
            self._scheduler.after(self._scheduler.seconds(0.1, longest_seconds), deliver)

    def _strikes(self, probability, fault):
        if struck := self._world.storm.raging and self._scheduler.chance(probability):
            self._scheduler.fault(fault)
        return struck
