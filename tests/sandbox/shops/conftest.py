import httpx
import pytest

from sandbox.server import Sandbox


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    sandbox.start()
    yield sandbox
    sandbox.stop()


def signed_in(shop):
    cookies = {each["name"]: each["value"] for each in shop.storage_state()["cookies"]}
    # Loading the certificate store would be most of each test's time, and this is plain HTTP.
    return httpx.Client(base_url=shop.url, cookies=cookies, follow_redirects=True, verify=False)


@pytest.fixture
def diner(sandbox):
    with signed_in(sandbox.market) as client:
        yield client


@pytest.fixture
def customer(sandbox):
    with signed_in(sandbox.store) as client:
        yield client
