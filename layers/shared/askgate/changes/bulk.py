"""Carries out a confirmed change to many records, over as many calls as that takes.

Each record is a request of its own. A batch request would have one fate, so a lost reply would
leave every record in it unknown. Before a record is written it is stored as unknown, so that the
account stays true if the process dies.
"""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from askgate import clock
from askgate.changes.account import UNFINISHED, Entry, Fate, Json, account_of
from askgate.codes import Cause, Code, cause_of
from askgate.confirmations import Redemption, Slot
from askgate.context import Context
from askgate.errors import Refusal, Unauthenticated
from askgate.results import Document

# Kept back from the writes, to read them back and to store and send the account.
SECONDS_TO_FINISH = 5.0
_SECONDS_FOR_A_RECORD = 2.0
# A server that leaves this many writes unconfirmed is sent no more in this call.
_MOST_UNKNOWN = 5
_HOW_TO_CHECK = (
    "Read the records that no earlier result called done, and preview again only those that "
    "lack the change."
)


class Writer(ABC):
    """A system's part of the change. It is made anew in each call, from what the preview noted.

    `bases` has what the preview noted of each record, by the name that results give it.
    `ahead` is how many waiting records are stored as unknown along with the one being written.
    """

    done_key = "updated"
    at_once = 1
    ahead = 0
    bases: Mapping[str, Any]
    not_found: Sequence[str]

    @abstractmethod
    async def prepare(self, names: Sequence[str]) -> None:
        """Read what the writes of these records, and reading back, will need."""

    @abstractmethod
    async def write(self, name: str, entry: Entry, redemption: Redemption) -> None:
        """Write one record, or follow one that is running, and fill in its entry. Or refuse."""

    async def read_back(self, entries: Mapping[str, Entry]) -> None:  # noqa: B027
        """Settle the entries that `write` left as not read back."""

    def old_values(self, name: str) -> Json | None:
        """Those of a waiting record, if `prepare` has read them."""
        return None

    def reason(self, name: str, refusal: Refusal) -> Json:
        """Why a record failed, in a form that is equal for records which failed alike."""
        return {"error": refusal.code, "problem": refusal.reason, **refusal.details}

    def clues(self, refusal: Refusal) -> Json:
        """What helps to find out whether a write of unknown outcome was made."""
        return {}

    def notes(self) -> Json:
        """Further keys of the result."""
        return {}


async def change_many(
    context: Context[Any], subject: object, token: str, writer_for: Callable[[Any], Writer]
) -> Document:
    slot = Slot(context, subject, token, _HOW_TO_CHECK)
    if not await slot.claim_unless_over():
        if repeated := slot.repeated():
            return repeated
        ended = _Run(context, writer_for(slot.basis()), slot)
        return Document({**ended.report(can_go_on=False), "repeated": True})
    run = None
    try:
        run = _Run(context, writer_for(slot.basis()), slot)
        await run.advance()
    finally:
        progress, is_finished = (run.progress, run.is_finished) if run else (None, False)
        can_go_on = slot.settle(progress=progress, is_finished=is_finished)
    return Document(run.report(can_go_on=can_go_on))


class _Run:
    def __init__(self, context: Context[Any], writer: Writer, slot: Slot) -> None:
        self._context, self._writer, self._slot = context, writer, slot
        self._announced: set[str] = set()
        self._entries = msgspec.convert(slot.progress() or {}, dict[str, Entry]) or {
            **{name: Entry() for name in writer.bases},
            **{name: Entry(Fate.NOT_FOUND) for name in writer.not_found},
        }
        # One that stopped an earlier call has a reason, and must not hold up the others again.
        untried = sorted(self._with(Fate.NOT_TRIED).items(), key=lambda item: bool(item[1].reason))
        self._waiting = deque([*self._with(Fate.RUNNING), *dict(untried)])
        self._unknown = 0
        self._slowest = _SECONDS_FOR_A_RECORD
        self._stop: Refusal | Unauthenticated | None = None

    @property
    def progress(self) -> object:
        """None while there is nothing to store, and no announcement to take back."""
        has_news = any(self._entries[name] != Entry() for name in self._writer.bases)
        return self._entries if has_news or self._announced else None

    @property
    def is_finished(self) -> bool:
        return not any(entry.fate in UNFINISHED for entry in self._entries.values())

    async def advance(self) -> None:
        """Raises what stopped it if there is nothing to report, or only signing in can help."""
        before = [entry.fate for entry in self._entries.values()]
        try:
            await self._writer.prepare(list(self._waiting))
            async with asyncio.TaskGroup() as workers:
                for _ in range(self._writer.at_once):
                    workers.create_task(self._work())
            if sent := self._with(Fate.NOT_READ_BACK):
                await self._writer.read_back(sent)
        except (Refusal, Unauthenticated) as error:
            self._stop = self._stop or error
        is_as_before = before == [entry.fate for entry in self._entries.values()]
        has_not_begun = set(before) <= {Fate.NOT_TRIED, Fate.NOT_FOUND}
        is_signed_out = isinstance(self._stop, Unauthenticated)
        if self._stop and is_as_before and (has_not_begun or is_signed_out):
            raise self._stop

    def report(self, *, can_go_on: bool) -> Json:
        account = account_of(
            self._context, self._entries, self._writer.done_key, can_go_on=can_go_on
        )
        if (stop := self._stop) and not self.is_finished:
            account["stoppedBecause"] = stop.reason if isinstance(stop, Refusal) else str(stop)
            if isinstance(stop, Refusal) and (wait := stop.details.get("retryAfterSeconds")):
                account["retryAfterSeconds"] = wait
        return account | self._writer.notes()

    def _with(self, fate: Fate) -> dict[str, Entry]:
        return {name: entry for name, entry in self._entries.items() if entry.fate is fate}

    async def _work(self) -> None:
        while self._waiting and not self._stop:
            # A write that is cut off has an unknown outcome, so it is better not begun.
            if self._context.deadline.remaining < self._slowest + SECONDS_TO_FINISH:
                self._stop = Refusal(Code.TIMEOUT, "The call's time is used up.", "Call again.")
                return
            name, started = self._waiting.popleft(), clock.monotonic()
            await self._write(name, self._entries[name])
            self._slowest = max(self._slowest, clock.monotonic() - started)
            if self._entries[name].fate is Fate.RUNNING:
                return  # The system takes no other record until this one has ended.

    async def _write(self, name: str, entry: Entry) -> None:
        redemption = Redemption(self._writer.bases[name], partial(self._announce, name))
        try:
            await self._writer.write(name, entry, redemption)
        except (Refusal, Unauthenticated) as error:
            self._note_failure(name, entry, error, redemption.may_have_written)
        except BaseException:
            if redemption.may_have_written:
                entry.fate = Fate.UNKNOWN
            raise

    def _announce(self, name: str) -> None:
        if name in self._announced:
            return
        announced = self._announced | {name, *islice(self._waiting, self._writer.ahead)}
        assumed = {
            one: replace(
                entry,
                fate=Fate.UNKNOWN,
                old_values=entry.old_values or self._writer.old_values(one),
            )
            for one, entry in self._with(Fate.NOT_TRIED).items()
            if one in announced
        }
        self._slot.note(self._entries | assumed)
        self._announced = announced

    def _note_failure(
        self, name: str, entry: Entry, error: Refusal | Unauthenticated, may_have_written: bool
    ) -> None:
        refusal = error if isinstance(error, Refusal) else None
        ran = refusal.ran if refusal else False
        has_begun = may_have_written or (entry.fate is Fate.RUNNING and ran is not False)
        if has_begun and refusal and ran:
            entry.fate, entry.reason = Fate.FAILED_PARTWAY, self._writer.reason(name, refusal)
        elif has_begun:
            entry.fate = Fate.UNKNOWN
            entry.effects = self._writer.clues(refusal) if refusal else {}
            self._unknown += 1
            if self._unknown >= _MOST_UNKNOWN:
                self._stop = self._stop or error
        elif refusal and refusal.code == Code.RECORD_CHANGED:
            entry.fate = Fate.CHANGED
        elif refusal and cause_of(refusal.code) in (Cause.CALL, Cause.ACCESS):
            entry.fate, entry.reason = Fate.FAILED, self._writer.reason(name, refusal)
        else:
            # Nothing was written, for a reason that would probably hit the next record too.
            self._stop = self._stop or error
            if refusal and refusal.code == Code.UPSTREAM_UNAVAILABLE and not entry.reason:
                entry.reason = self._writer.reason(name, refusal)
