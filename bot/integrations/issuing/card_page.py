"""The page that shows a one-time card, once. Only a POST shows it, so a link's preview cannot."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from bot.messages import Phrase, cash, phrase
from bot.purchase.market import Market
from bot.purchase.spend import cards
from bot.purchase.store import Store
from bot.slack.views.renderer import Renderer
from payments.rail import RailUnavailable
from payments.release import Paused

PATH = "/card"
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
}
PAGE = """<!doctype html><html lang="{language}"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Earmark</title>
<style>body{{font:18px/1.5 system-ui;max-width:30em;margin:3em auto;padding:0 1em}}
button{{font:inherit;padding:.5em 1.2em}}</style>{body}</html>"""


def route(store: Store, market: Market, minutes: float) -> Route:
    def page(request: Request) -> Response:
        token = request.path_params["token"]
        purchase = cards.linked(store, token)
        render = Renderer(purchase.language if purchase else "en")

        def reply(*lines: Phrase, status: int = 200, button: bool = False) -> Response:
            body = "".join(f"<p>{escape(render.plain(line))}</p>" for line in lines)
            if button:
                body += (
                    f'<form method="post"><button>{render.plain("card_page.show")}</button></form>'
                )
            return HTMLResponse(PAGE.format(language=render.language, body=body), status, HEADERS)

        if purchase and request.method != "POST":
            return reply(phrase("card_page.about", what=purchase.draft.name), button=True)
        try:
            shown = cards.show(store, market, token) if purchase else None
        except (Paused, RailUnavailable) as error:
            why = "paused" if isinstance(error, Paused) else "unavailable"
            return reply(phrase(f"card_page.{why}"), status=503, button=True)
        if shown is None:
            return reply(phrase("card_page.gone"), status=410)
        intent, card = shown
        return reply(
            phrase("card_page.number", number=card.number),
            phrase(
                "card_page.details", expiry=f"{card.exp_month:02}/{card.exp_year}", cvc=card.cvc
            ),
            phrase("card_page.holder", holder=card.holder),
            phrase(
                "card_page.limits",
                minutes=f"{minutes:g}",
                vendor=intent.merchant,
                ceiling=cash(intent.ceiling, intent.currency),
            ),
        )

    return Route(PATH + "/{token}", page, methods=["GET", "POST"])
