"""One thread, one clock and one source of chance. Jobs are greenlets that give way at each step."""

import heapq
import itertools
from collections import Counter
from contextlib import contextmanager
from random import Random

from greenlet import getcurrent, greenlet


class Crash(BaseException):
    """The process has died. Nothing that it was doing goes any further."""


class Task(greenlet):
    def __init__(self, work, job, parent):
        super().__init__(work, parent)
        self.job, self.killed, self.hot_steps = job, False, 0
        # What the outside has told this job, for judging what it does next.
        self.prices_seen = {}


class Scheduler:
    def __init__(self, seed, start, set_clock):
        self.random, self.start, self.now = Random(seed), start, start
        # How far Earmark's clock is from everybody else's.
        self.skew_seconds = 0
        self.history, self.faults = [], Counter()
        self._set_clock, self._main = set_clock, getcurrent()
        self._events, self._order, self._held = [], itertools.count(), 0

    def note(self, *words):
        self.history.append((self.now - self.start, words))

    def fault(self, name, *words):
        self.faults[name] += 1
        self.note("FAULT", name, *words)

    def chance(self, probability):
        return self.random.random() < probability

    def seconds(self, least, most):
        """As likely to be in one order of magnitude as in another."""
        return round(least * (most / least) ** self.random.random(), 3)

    def after(self, seconds, action):
        heapq.heappush(self._events, (self.now + seconds, next(self._order), action))

    def run(self, until):
        """Skips from one event to the next, for as long as it is due by `until()`."""
        while self._events and self._events[0][0] <= until():
            due, _, action = heapq.heappop(self._events)
            self.move_to(due)
            action()
        self.move_to(until())

    def move_to(self, moment):
        self.now = max(self.now, moment)
        self._set_clock(self.now + self.skew_seconds)

    def task(self, work, job):
        return Task(work, job, self._main)

    @property
    def current(self):
        """The running job, if it is at a point where others could run."""
        task = getcurrent()
        return task if isinstance(task, Task) and not self._held else None

    def sleep(self, seconds):
        if task := self.current:
            self.after(seconds, task.switch)
            self._main.switch()
            if task.killed:
                raise Crash

    @contextmanager
    def undisturbed(self):
        self._held += 1
        try:
            yield
        finally:
            self._held -= 1
