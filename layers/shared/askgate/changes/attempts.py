"""A note of each write that adds something, kept for a day unless its outcome becomes known.

Repeating an update does no harm, but repeating a create makes a second record.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from askgate import clock
from askgate.confirmations import KEPT_SECONDS, name_for
from askgate.context import Context
from askgate.errors import Refusal, StateUnavailable, Unauthenticated


@dataclass(frozen=True)
class Unsettled:
    """An attempt that may or may not have been carried out. `id` is its maker's name for it."""

    id: str
    started: float

    @property
    def problem(self) -> str:
        when = datetime.fromtimestamp(self.started, UTC)
        return (
            f"The same was sent at {when:%H:%M} UTC on {when:%Y-%m-%d}, and it is not known "
            "whether it was saved. Sending it again may add it twice."
        )


class Attempts:
    """One user's attempts at one write, which `subject` describes."""

    def __init__(self, context: Context[Any], subject: object) -> None:
        self._table = context.platform.cache
        self._key = f"attempt#{name_for(context, subject)}"

    @cached_property
    def unsettled(self) -> Unsettled | None:
        return self._table.read(self._key).value(self._key, Unsettled)

    @contextmanager
    def making(self, attempt_id: str) -> Iterator[None]:
        """The note is stored first, so that it outlasts a process that dies."""
        earlier = self.unsettled
        self._table.put(self._key, Unsettled(attempt_id, clock.now()), KEPT_SECONDS)
        try:
            yield
        except (Refusal, Unauthenticated) as error:
            if not (earlier or (isinstance(error, Refusal) and error.ran is not False)):
                self.settle()
            raise
        self.settle()

    def settle(self) -> None:
        # A note that stays only makes the next attempt more careful.
        with suppress(StateUnavailable):
            self._table.delete(self._key)
