"""The two kinds of failure. An outage is waited out. A record that fails is set apart, tried again, then given up."""

import logging
import time
from collections.abc import Callable, Sequence

from app.errors import MasterfileError, Unavailable

ATTEMPTS = 3
_LONGEST_PAUSE = 5.0
log = logging.getLogger(__name__)


def isolate[T, R](items: Sequence[T], work: Callable[[Sequence[T]], R]) -> tuple[list[R], list[tuple[T, str]]]:
    """Does `work` on all the items, halving on an error until the ones at fault are alone. It must have no effects.

    Returns the results, and each item that failed every attempt, with the reason.
    """
    for _ in range(ATTEMPTS if len(items) == 1 else 1):
        try:
            return [work(items)], []
        except MasterfileError, MemoryError:
            raise
        except Exception as error:
            if not items:
                raise
            reason = describe_fault(error)
    if len(items) == 1:
        return [], [(items[0], reason)]
    first, second = isolate(items[: len(items) // 2], work), isolate(items[len(items) // 2 :], work)
    return first[0] + second[0], first[1] + second[1]


def describe_fault(error: Exception) -> str:
    """Where the error arose. Its text is left out, as it may quote the record."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}" if trace else ""
    return f"Internal error: {type(error).__name__}{place}"


def outlast[R](work: Callable[[], R], patience: float, stopping: Callable[[], bool] = bool) -> R:
    """Does `work`, backing off while a service is unavailable, for up to `patience` seconds."""
    deadline, pause = time.monotonic() + patience, 0.1
    while True:
        try:
            return work()
        except Unavailable as error:
            if stopping() or time.monotonic() + pause > deadline:
                raise
            # A blink, such as a leader changing, is not worth a line.
            if pause > 0.5:
                log.warning("%s; trying again in %.0f s", error, pause)
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
