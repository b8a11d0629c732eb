"""Where the browser may go."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from commerce.merchants.browser.facts import Site

_HOST = re.compile(r"([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?")
_PORTS = {"http": 80, "https": 443}


def endpoints(site: Site) -> frozenset[str]:
    """Each listed host as `name:port`. One listed without a port has the web's usual two."""
    found = set()
    for host in (*site.hosts, *site.payment_hosts, _endpoint(site.url) or site.url):
        parts = _HOST.fullmatch(host.lower().encode("idna").decode())
        if not parts:
            raise ValueError(f"{host!r} is not a host name, or a host name and a port")
        found |= {f"{parts[1]}:{port}" for port in ([parts[2]] if parts[2] else _PORTS.values())}
    return frozenset(found)


def _endpoint(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname:
            return None
        name = parts.hostname
        name = f"[{name}]" if ":" in name else name.encode("idna").decode()
        return f"{name}:{parts.port or _PORTS[parts.scheme]}"
    except ValueError:
        return None


def is_listed(url: str, site: Site) -> bool:
    return _endpoint(url) in endpoints(site)


def resolver_rules(site: Site) -> str:
    """Routes miss redirects, sockets and workers. Every connection asks the resolver."""
    listed = [f"MAP {endpoint} {endpoint}" for endpoint in sorted(endpoints(site))]
    return ", ".join([*listed, "MAP * ~NOTFOUND"])


def takes_cards(url: str, site: Site) -> bool:
    """The shop itself or a payment host, and never in clear beyond this machine."""
    parts = urlsplit(url)
    own = (urlsplit(site.url).hostname or "").removeprefix("www.")
    is_own = (parts.hostname or "").removeprefix("www.") == own and is_listed(url, site)
    is_private = parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1", "::1")
    return is_private and (is_own or is_listed(url, replace(site, hosts=())))
