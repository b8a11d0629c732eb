"""Times a guest's pass from the shop's first page to its checkout, in a browser already open."""

import re
import time
from dataclasses import replace
from decimal import Decimal
from statistics import median

from benchmarks.shops.buying import labels, plan_of
from benchmarks.shops.counters import RECIPIENT, Counter
from benchmarks.shops.scripts import SCRIPTS
from commerce.merchants.browser.chromium.launching import shop_browser
from commerce.merchants.browser.driver import Driver
from commerce.merchants.browser.facts import Browsing, Site


def by_script(site: Site) -> tuple[float, int]:
    # The driver's own browser, so that only the way of shopping differs.
    with shop_browser(site, Browsing()) as browser:
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(site.url)
        total = re.findall(r"\d+(?:\.\d\d)?", SCRIPTS[site.name](page))[-1]
        return time.perf_counter() - start, int(Decimal(total) * 100)


def by_driver(site: Site) -> tuple[float, int]:
    plan = plan_of(labels(site.name)[0]["text"])
    with Driver(site, Browsing()) as driver:
        start = time.perf_counter()
        total = driver.quote(plan, RECIPIENT).checkout.total
        return time.perf_counter() - start, total


def median_seconds(counter: Counter, passes: int) -> tuple[float, float]:
    """The driver's, then the script's. They take turns, after one pass that warms the shop."""
    counter.set_faults(())
    guest = replace(counter.site, login=None)
    _, total = by_script(guest)
    turns = [(by_driver(guest), by_script(guest)) for _ in range(passes)]
    if any(reached != total for turn in turns for _, reached in turn):
        raise RuntimeError(f"The driver and the script reached different totals: {turns}")
    driver, script = (median(seconds for seconds, _ in each) for each in zip(*turns, strict=True))
    return driver, script
