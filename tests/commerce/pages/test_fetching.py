"""Which links are opened. The only sockets here are those of a server that the test starts."""

import gzip
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from commerce.pages.fetching import Fetcher
from commerce.pages.page import Unreadable
from commerce.pages.reader import read_page
from tests.commerce.pages.web import PUBLIC, Web, redirect

PAGE = b'<meta property="og:title" content="Anvil">'
NOT_PUBLIC = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 192.0.0.9 "
    "255.255.255.255 ::1 :: fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"
)


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_never_asked(address):
    literal = f"http://[{address}]/" if ":" in address else f"http://{address}/"
    names = {"inside.test": [address], "mixed.test": [PUBLIC, address]}
    for link in (literal, "https://inside.test/", "https://mixed.test/"):
        web = Web({"/": PAGE, "/away": redirect(link)}, names)
        assert read_page(link, web.fetcher()) is Unreadable.NOT_PUBLIC
        assert web.addresses == []
        assert read_page("https://shop.test/away", web.fetcher()) is Unreadable.NOT_PUBLIC
        assert web.addresses == [PUBLIC]


@pytest.mark.parametrize(
    "link",
    [
        *("", "shop.test", "file:///notes.txt", "ftp://shop.test/", "http://a:b@shop.test/"),
        *(
            "http://shop.test:0/",
            "http://shop.test:99999/",
            "http://[x]/",
            "http://xn--/",
            "http://\0/",
        ),
    ],
)
def test_only_a_plain_web_address_is_opened(link):
    web = Web({"/": PAGE})
    assert read_page(link, web.fetcher()) is Unreadable.BAD_URL
    assert web.requests == []


def test_a_redirect_to_another_scheme_is_not_followed():
    web = Web({"/": redirect("ftp://shop.test/")})
    assert read_page("https://shop.test/", web.fetcher()) is Unreadable.BAD_URL


def test_the_connection_goes_to_the_address_that_was_checked():
    web, answers = Web({"/": PAGE}), iter([[PUBLIC], ["10.0.0.1"]])
    fetcher = replace(web.fetcher(), resolver=lambda host, port: next(answers))
    assert read_page("https://shop.test/", fetcher).url == "https://shop.test/"
    (request,) = web.requests
    assert web.addresses == [PUBLIC]
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "shop.test"


def test_an_allowed_place_opens_no_other_port():
    web = Web({"/": redirect("http://10.0.0.1:81/")})
    fetcher = web.fetcher(allowed=["10.0.0.1:80"])
    assert read_page("http://10.0.0.1/", fetcher) is Unreadable.NOT_PUBLIC
    assert len(web.requests) == 1


def test_no_cookie_is_sent_back():
    web = Web({"/a": redirect("/b", **{"Set-Cookie": "visit=1"}), "/b": PAGE})
    assert read_page("https://shop.test/a", web.fetcher()).url == "https://shop.test/b"
    assert ["Cookie" in request.headers for request in web.requests] == [False, False]


def packed(content):
    return httpx.Response(
        200, headers={"Content-Encoding": "gzip"}, stream=httpx.ByteStream(content)
    )


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (httpx.Response(403, content=PAGE), Unreadable.REFUSED),
        (redirect("/"), Unreadable.TOO_MANY_REDIRECTS),
        (b" " * 1001, Unreadable.TOO_LARGE),
        (packed(gzip.compress(b" " * 100_000)), Unreadable.TOO_LARGE),
        (packed(gzip.compress(PAGE)[:-9]), Unreadable.BAD_REPLY),
        (packed(PAGE), Unreadable.BAD_REPLY),
    ],
    ids=["403", "loop", "long", "inflates", "cut", "not gzip"],
)
def test_a_bad_reply_has_its_reason(reply, reason):
    assert read_page("https://shop.test/", Web({"/": reply}).fetcher(most_bytes=1000)) is reason


def test_a_compressed_page_is_read():
    web = Web({"/": packed(gzip.compress(PAGE))})
    assert read_page("https://shop.test/", web.fetcher()).title == "Anvil"


def test_a_name_that_does_not_resolve_is_unreachable():
    def unknown(host, port):
        raise socket.gaierror

    fetcher = replace(Web({}).fetcher(), resolver=unknown)
    assert read_page("https://shop.test/", fetcher) is Unreadable.UNREACHABLE


def test_a_resolver_that_hangs_is_left_behind():
    done = threading.Event()
    fetcher = replace(Web({}).fetcher(timeout_seconds=0.1), resolver=lambda *_: [done.wait(30)][:0])
    assert read_page("https://shop.test/", fetcher) is Unreadable.TIMED_OUT
    done.set()


@contextmanager
def shop(seconds_a_byte):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for byte in PAGE:
                    self.wfile.write(bytes([byte]))
                    time.sleep(seconds_a_byte)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        place = f"shop.test:{server.server_port}"
        try:
            yield f"http://{place}/", Fetcher([place], lambda host, port: ["127.0.0.1"])
        finally:
            server.shutdown()


def test_a_page_is_read_over_a_real_connection():
    with shop(seconds_a_byte=0) as (link, fetcher):
        assert read_page(link, fetcher).title == "Anvil"


def test_a_page_that_drips_is_cut_off():
    with shop(seconds_a_byte=0.1) as (link, fetcher):
        assert read_page(link, replace(fetcher, timeout_seconds=0.4)) is Unreadable.TIMED_OUT
