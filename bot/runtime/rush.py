"""Slack allows three seconds for an acknowledgement, so in a burst the jobs stand back."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Fewer than this at once is ordinary traffic, for which nothing waits.
BURST = 4
LULL_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 3


class Rush:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open, self._calm_at = 0, 0.0

    @contextmanager
    def acknowledging(self) -> Iterator[None]:
        with self._lock:
            self._open += 1
        try:
            yield
        finally:
            with self._lock:
                if self._open >= BURST:
                    self._calm_at = time.monotonic() + LULL_SECONDS
                self._open -= 1

    def is_on(self) -> bool:
        return self._open >= BURST or time.monotonic() < self._calm_at

    def stand_back(self) -> None:
        give_up_at = time.monotonic() + LONGEST_WAIT_SECONDS
        while self.is_on() and time.monotonic() < give_up_at:
            time.sleep(LULL_SECONDS)
