"""A stand-in resolver and network. Nothing that is asked of them opens a socket."""

import httpx

from commerce.pages.fetching import Fetcher

PUBLIC = "93.184.216.34"


class Web:
    def __init__(self, pages, names=None):
        """`pages` gives a body or a response by path, and `names` gives addresses by host."""
        self.pages, self.names = pages, names or {}
        self.requests, self.addresses = [], []

    def fetcher(self, **limits):
        return Fetcher(resolver=self.resolve, transport=httpx.MockTransport(self.reply), **limits)

    def resolve(self, host, port):
        return self.names.get(host, [PUBLIC])

    def reply(self, request):
        self.requests.append(request)
        self.addresses.append(request.url.host)
        page = self.pages.get(request.url.path, httpx.Response(404))
        return page if isinstance(page, httpx.Response) else httpx.Response(200, content=page)


def redirect(location, **headers):
    return httpx.Response(302, headers={"Location": location, **headers})
