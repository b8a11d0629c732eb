"""Reading a pasted link for its title, price and seller."""

import time
from dataclasses import replace

import httpx

from commerce.pages.fetching import Fetcher, FetchFailed
from commerce.pages.linked_data import read_linked_data
from commerce.pages.markup import markup_of
from commerce.pages.open_graph import read_open_graph
from commerce.pages.page import Finding, ProductPage, Unreadable
from commerce.pages.shopify import read_shopify

PUBLIC_ONLY = Fetcher()


def read_page(url: str, fetcher: Fetcher = PUBLIC_ONLY) -> ProductPage | Unreadable:
    """Blocks for at most three requests, which share the fetcher's time limit."""
    deadline = time.monotonic() + fetcher.timeout_seconds

    def content_at(link: httpx.URL) -> bytes:
        if (left_seconds := deadline - time.monotonic()) <= 0:
            return b""
        try:
            return replace(fetcher, timeout_seconds=left_seconds).fetch(str(link)).content
        except FetchFailed:
            return b""

    try:
        page = fetcher.fetch(url)
    except FetchFailed as failure:
        return failure.reason
    markup = markup_of(page.content, page.content_type)
    try:
        linked = read_linked_data(markup.blocks, str(page.url), markup.canonical)
    except RecursionError:
        linked = Finding()
    findings = [linked, read_open_graph(markup.meta)]
    # A theme's markup often gives the first variant's price, whichever variant the link names.
    if not linked.price or "variant" in page.url.params:
        findings.insert(0, read_shopify(page.url, content_at))
    if not (title := next((one.title for one in findings if one.title), None)):
        return Unreadable.NO_PRODUCT
    # A source that sees several prices is not overruled by a poorer one that shows the lowest.
    price = next((one.price for one in findings if one.price or one.ambiguous), None)
    return ProductPage(
        url=str(page.url),
        title=title,
        price=price.amount if price else None,
        currency=price.currency if price else None,
        seller=next((one.seller for one in findings if one.seller), None)
        or page.url.host.removeprefix("www."),
    )
