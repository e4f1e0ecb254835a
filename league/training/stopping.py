"""Turning Ctrl-C and SIGTERM into a request that training can honour at a safe moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Yield a list that receives the first signal. A second one acts as it normally would."""
    received: list[int] = []
    kinds = signal.SIGINT, signal.SIGTERM
    if threading.current_thread() is not threading.main_thread():
        yield received
        return

    def put_back() -> None:
        for kind, handler in usual.items():
            signal.signal(kind, handler)

    def request(kind: int, _: object) -> None:
        received.append(kind)
        put_back()

    usual = {kind: signal.signal(kind, request) for kind in kinds}
    try:
        yield received
    finally:
        put_back()
