import json

import pytest
from starlette.responses import HTMLResponse
from starlette.routing import Route

from bot.slack.transport import HttpReceiver
from tests.support.spending import BUYER, FINANCE


@pytest.fixture
def office(open_office):
    """Two buyers, of whom one is also finance."""
    return open_office(finance={"buyers": [BUYER, FINANCE]})


@pytest.fixture
def product_page():
    """A shop's page on loopback: its host and its address."""
    offer = {"price": "450.00", "priceCurrency": "EUR", "seller": {"name": "PyConf"}}
    product = {"@type": "Product", "name": "Conference ticket", "offers": offer}
    page = HTMLResponse(f'<script type="application/ld+json">{json.dumps(product)}</script>')
    server = HttpReceiver([Route("/ticket", lambda _: page)], "127.0.0.1", 0)
    server.start()
    yield f"127.0.0.1:{server.port}", f"http://127.0.0.1:{server.port}/ticket"
    server.stop()
