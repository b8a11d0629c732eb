"""Bugs to plant in the product, since a simulation that cannot fail shows nothing."""

from functools import partial
from unittest.mock import patch

from bot.purchase.spend import payers, tasks, watching
from commerce.merchant import MerchantUnavailable, Unconfirmed
from commerce.merchants.zinc.merchant import Zinc
from ledger.books import budgets
from ledger.purchase import authorization
from payments import gate

_void = authorization.void


def _silence_means_no(self, sent, path, headers, *_):
    try:
        reply = self._api.send_once("POST", path, content=sent.request, headers=headers)
    except MerchantUnavailable:
        return Unconfirmed("no_answer", refused=True)
    return self._answered(reply, sent)


def _void_whatever_was_sent(journal, transaction, purchase, proof=None):
    return _void(journal, transaction, purchase, proof or "never_sent")


def _silence_frees_the_hold(store, purchase):
    with store.commit(purchase) as transaction:
        tasks.end_unpaid(store, transaction, purchase, "not_paid")


BUGS = {
    "no-budget-check": partial(patch.object, budgets, "left_for", lambda *_: None),
    "no-comparison": partial(patch.object, gate, "differences", lambda *_: []),
    "silence-means-no": partial(patch.object, Zinc, "_send", _silence_means_no),
    "cancel-after-send": partial(patch.object, authorization, "void", _void_whatever_was_sent),
    "taker-forgotten": partial(patch.object, payers, "taker", lambda _: None),
    "silence-frees-hold": partial(patch.object, watching, "_lose_sight", _silence_frees_the_hold),
}
