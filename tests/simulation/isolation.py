"""Everything that could make two runs differ, replaced for the length of one world."""

import os
import random
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import httpx
import stripe
import structlog
import time_machine

from tests.simulation.scheduler import Scheduler


@contextmanager
def isolated(seed, start):
    with time_machine.travel(start, tick=False) as traveller, ExitStack() as replaced:
        scheduler, entropy = Scheduler(seed, start, traveller.move_to), random.Random(f"id {seed}")
        for owner, name, stand_in in (
            (os, "urandom", entropy.randbytes),
            (random, "_urandom", entropy.randbytes),
            (time, "sleep", scheduler.sleep),
            (time, "monotonic", lambda: scheduler.now),
            (time, "perf_counter", lambda: scheduler.now),
            (ThreadPoolExecutor, "submit", _at_once),
        ):
            replaced.enter_context(patch.object(owner, name, stand_in))
        replaced.callback(random.setstate, random.getstate())
        random.seed(seed)
        replaced.callback(partial(structlog.configure, **structlog.get_config()))
        structlog.configure(processors=[], logger_factory=structlog.ReturnLoggerFactory())
        yield scheduler


@contextmanager
def wired(wires):
    """Every HTTP client keeps its own code, down to where it would open a socket."""

    def for_httpx(_, request):
        return wires.call(request)

    def for_stripe(_, method, url, headers, post_data=None):
        request = httpx.Request(method, url, headers=headers, content=post_data)
        try:
            reply = wires.call(request)
        except httpx.TransportError:
            raise stripe.APIConnectionError("no answer") from None
        return reply.content, reply.status_code, reply.headers

    methods = {"__init__": _nothing, "__enter__": lambda self: self, "__exit__": _nothing}
    with (
        patch.multiple(httpx.HTTPTransport, **methods, close=_nothing, handle_request=for_httpx),
        patch.object(stripe.RequestsClient, "request", for_stripe),
    ):
        yield


def _nothing(*_, **__):
    pass


def _at_once(_, work, /, *arguments, **options):
    future = Future()
    try:
        future.set_result(work(*arguments, **options))
    except Exception as error:
        future.set_exception(error)
    return future
