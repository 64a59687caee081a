"""The one preview of a batch. Its reads may take more than one call, and are not made twice."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat
from askgate.changes.previews import previewed
from askgate.codes import Cause, Code, cause_of
from askgate.confirmations import name_for
from askgate.errors import Refusal, StateUnavailable
from askgate.state.sealed_values import open_value, seal_value
from askgate_acumatica.entities.client import ErrorReply
from askgate_acumatica.entities.lookup import Address, Lookup, keys_in
from askgate_acumatica.entities.shapes import PlainRecord, Shape, lines_at
from askgate_acumatica.entities.writing.batch_input import BatchInput
from askgate_acumatica.entities.writing.changes import state_of
from askgate_acumatica.entities.writing.requests import Plan
from askgate_acumatica.system import AcumaticaContext

# IIS accepts a query of 2,048 characters unless it is told otherwise.
_KEYS_IN_A_LIST = 20
_DRAFT_SECONDS = 5 * 60
_SECONDS_FOR_A_READ = 3


@dataclass(frozen=True)
class Target:
    """One record of a batch: what the caller gave, how to read it, and how to plan its change."""

    given: dict[str, Any]
    address: Address | None
    shape: Shape
    plan: Callable[[PlainRecord | None], Awaitable[Plan]]
    is_new: bool = False


@dataclass
class _Planned:
    """`plan` is None for a record that was not found."""

    name: str
    plan: Plan | None


@dataclass
class BatchPreview:
    """`lookup` reads the entity, in any shape."""

    context: AcumaticaContext
    subject: object
    lookup: Lookup
    batch: BatchInput
    _planned: list[_Planned] = field(default_factory=list)

    async def result(
        self, targets: Sequence[Target], question: str, heading: dict[str, Any]
    ) -> dict[str, Any]:
        """`question` has a place for the number of records."""
        with self._resuming(len(targets)):
            await self._plan(targets[len(self._planned) :])
        records, bases, not_found, warnings = [], {}, [], list(self.batch.warnings)
        for target, each in zip(targets, self._planned, strict=True):
            if each.name in bases:
                raise invalid_arguments(f"{each.name} is named twice. Give each record once.")
            if each.plan is None:
                not_found.append(each.name)
                continue
            records.append({"id": each.name, **each.plan.shown})
            bases[each.name] = {**each.plan.basis, "given": target.given}
            warnings += each.plan.warnings
        if not bases:
            raise Refusal(
                Code.NOT_FOUND,
                f"None of these is a {self.lookup.entity.name} that this user may see.",
                "Look for them with acumatica_list_entities.",
                ran=True,
            )
        not_found = list(dict.fromkeys(not_found))
        where_any = {"notFound": not_found, "warnings": list(dict.fromkeys(warnings))}
        shown = {**heading, "count": len(records), "records": records, **self.batch.origin}
        shown |= {key: value for key, value in where_any.items() if value}
        basis = {"records": bases, "not_found": not_found}
        return previewed(self.context, self.subject, basis, question.format(len(records)), shown)

    async def _plan(self, targets: Sequence[Target]) -> None:
        listed = await self._listed(targets)
        for place, target in enumerate(targets):
            number, record = len(self._planned) + 1, listed.get(place)
            # A key that is taken although no list shows it is caught before the write.
            if target.address and not (record or target.is_new):
                if self.context.deadline.remaining < _SECONDS_FOR_A_READ:
                    raise Refusal(Code.TIMEOUT, "The call's time is used up.", "Repeat the call.")
                record = await self.lookup.reading(target.shape).find(target.address)
            with naming_record(number):
                plan = await target.plan(record) if record or target.is_new else None
            if plan and record:
                plan.shown = self._caption(record) | plan.shown
            if plan and not record:
                plan.warnings = [_about(f"new {number}", each) for each in plan.warnings]
            self._planned.append(_Planned(self._name(target, record, number), plan))

    async def _listed(self, targets: Sequence[Target]) -> dict[int, PlainRecord]:
        """Those records, by their place, that a list gives just as a single read would."""
        found: dict[int, PlainRecord] = {}
        alike: dict[str, list[tuple[int, Address]]] = {}
        for place, target in enumerate(targets):
            if target.address and not target.address.id:
                alike.setdefault(str(target.shape.options()), []).append((place, target.address))
        for group in (group for group in alike.values() if len(group) > 2):
            # What it could not list is read singly, where a lasting failure shows.
            with suppress(ErrorReply):
                await self._list(self.lookup.reading(targets[group[0][0]].shape), group, found)
        return found

    async def _list(
        self, lookup: Lookup, group: list[tuple[int, Address]], found: dict[int, PlainRecord]
    ) -> None:
        size = max(1, _KEYS_IN_A_LIST // len(lookup.entity.keys))
        for start in range(0, len(group), size):
            places, addresses = zip(*group[start : start + size], strict=True)
            records = zip(places, await lookup.find_in_list(addresses), strict=True)
            whole = {p: r for p, r in records if r and _has_its_lines(lookup.shape, r)}
            if start == 0:
                # The check before each write compares a single read with what the preview saw.
                first = next(iter(whole.values()), None)
                single = first and await lookup.find(Address(id=str(first["id"]).lower()))
                if not first or state_of(single) != state_of(first):
                    return
            found |= whole

    def _name(self, target: Target, record: PlainRecord | None, number: int) -> str:
        if target.is_new or not target.address:
            return f"new {number}"
        keys = keys_in(self.lookup.entity, record) if record else dict(target.address.keys)
        shown = self.lookup.masker.mask(keys, set())
        record_id = record["id"] if record else target.address.id
        if record_id and (not keys or shown != keys):
            return str(record_id)
        return "/".join(map(str, shown.values()))

    def _caption(self, record: PlainRecord) -> dict[str, Any]:
        """A person knows a customer by its name, and not by its number."""
        captions = (f"{self.lookup.entity.name}Name", "DisplayName", "Description")
        named = next(({name: record[name]} for name in captions if record.get(name)), {})
        return dict(self.lookup.masker.mask(named, set()))

    @contextmanager
    def _resuming(self, count: int) -> Iterator[None]:
        """Keep what was planned, if the rate limit, the deadline or Acumatica stops the reads."""
        platform, key = self.context.platform, f"draft#{name_for(self.context, self.subject)}"
        if draft := platform.cache.get(key, bytes):
            with suppress(ValueError):
                planned = open_value(platform, key, draft.value)
                self._planned = msgspec.convert(planned, list[_Planned])
            platform.cache.delete(key)
        try:
            yield
        except Refusal as refusal:
            if self._planned and cause_of(refusal.code) in (Cause.DATA, Cause.UPSTREAM):
                with suppress(StateUnavailable):
                    platform.cache.put(
                        key, seal_value(platform, key, self._planned), _DRAFT_SECONDS
                    )
                    kept = f"The preview has read {len(self._planned)} of {count} records"
                    refusal.advice += (f"{kept}, and a repeat goes on from there.",)
            raise


@contextmanager
def naming_record(number: int) -> Iterator[None]:
    """Say which record of the batch a mistake is in."""
    try:
        yield
    except Refusal as refusal:
        if cause_of(refusal.code) in (Cause.CALL, Cause.ACCESS):
            refusal.problem = f"Record {number}: {refusal.problem}"
        raise


def _about(name: str, warning: Caveat) -> Caveat:
    return msgspec.structs.replace(warning, problem=f"Record {name}: {warning.problem}")


def _has_its_lines(shape: Shape, record: PlainRecord) -> bool:
    """A list may leave a detail out, so an empty one proves nothing."""
    return all(lines_at(record, s.level.path) for s in shape.shapes() if s.level.is_detail)
