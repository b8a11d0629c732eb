"""Slack's side of a purchase from a web shop: the files that only some people may see."""

import io
import zipfile
from collections.abc import Callable
from functools import partial

from bot.messages import phrase
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.order.tracking import accepted
from bot.purchase.payment import cashier
from bot.purchase.purchase import Purchase
from bot.runtime.jobs import Job
from bot.slack.api import SlackApi
from bot.slack.files import send_file
from bot.slack.incoming import Act, PurchaseAction
from bot.slack.views.renderer import Renderer
from commerce.merchants.browser.orders import Kept

SCREENSHOTS = "screenshots"


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {
        cashier.QR_CODE: partial(_send_qr_code, desk, api),
        SCREENSHOTS: partial(_send_screenshots, desk, api),
    }


def _ask_for_screenshots(act: Act, purchase: Purchase, _revision: int, _more: list[str]) -> None:
    """They can show the address, so an approver does not get them."""
    if act.person not in (purchase.requester, *act.desk.settings.finance.members):
        raise Refused(phrase("shop.screenshots_private"))
    if not act.desk.shops.listed.evidence(purchase.id).exists():
        raise Refused(phrase("shop.no_screenshots"))
    act.desk.jobs.enqueue(act.transaction, Job(SCREENSHOTS, purchase.id, act.person))
    act.desk.notices.tell(act.transaction, act.audience, phrase("shop.screenshots_coming"))


PURCHASE_ACTIONS: dict[str, PurchaseAction] = {SCREENSHOTS: _ask_for_screenshots}


def _send_screenshots(desk: Desk, api: SlackApi, job: Job) -> None:
    purchase, folder = desk.store.get(job.subject), desk.shops.listed.evidence(job.subject)
    if purchase is None:
        return
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    comment = Renderer(purchase.language)("shop.screenshots", id=purchase.id)
    send_file(api, job.token, f"{purchase.id}-screenshots.zip", packed.getvalue(), comment)


def _send_qr_code(desk: Desk, api: SlackApi, job: Job) -> None:
    purchase = desk.store.get(job.subject)
    if purchase is None or not cashier.waits(purchase, desk.record(purchase.id)):
        return
    if code := Kept.of(accepted(desk, purchase)).qr_png:
        comment = Renderer(purchase.language)("shop.qr_code", number=str(purchase.order_id))
        send_file(api, purchase.requester, f"{purchase.id}-pay.png", code, comment)
