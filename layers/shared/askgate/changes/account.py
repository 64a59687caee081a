"""The account of a change to many records: what became of each, and what it held before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from askgate import exactjson
from askgate.context import Context
from askgate.errors import StateUnavailable
from askgate.results import linked

Json = dict[str, Any]

# Of each list that a result has. Past it, the list is a download or its reasons are left out.
_MOST_CHARS = 10_000
_MOST_OLD_VALUES = 25


class Fate(StrEnum):
    """What became of a record. The value is the result's key for those records."""

    DONE = "done"
    FAILED = "failed"
    CHANGED = "changedSincePreview"
    NOT_SAVED = "notSaved"
    NO_EFFECT = "noVisibleEffect"
    FAILED_PARTWAY = "failedPartway"
    UNKNOWN = "unknown"
    NOT_FOUND = "notFound"
    # A later call takes these further.
    RUNNING = "running"
    NOT_READ_BACK = "notReadBack"
    NOT_TRIED = "notTried"


UNFINISHED = (Fate.RUNNING, Fate.NOT_READ_BACK, Fate.NOT_TRIED)
_WITH_REASONS = (Fate.FAILED, Fate.NOT_SAVED, Fate.FAILED_PARTWAY, Fate.RUNNING)
_UNTOUCHED = (Fate.FAILED, Fate.CHANGED, Fate.NOT_FOUND, Fate.NOT_TRIED)
_MEANINGS = {
    Fate.FAILED: "were refused, and are unchanged.",
    Fate.CHANGED: "were skipped, because somebody changed them after the preview. Preview them "
    "again, and show the user what is different.",
    Fate.NOT_SAVED: "were accepted, but do not hold all that was asked.",
    Fate.NO_EFFECT: "show no change. The action may be disabled for them.",
    Fate.FAILED_PARTWAY: "failed after they had started, and may be changed in part.",
    Fate.UNKNOWN: "may or may not have been written, and are not sent again. Read them first.",
    Fate.NOT_FOUND: "were no records that the user could read.",
    Fate.RUNNING: "have started, and are not known to have ended.",
    Fate.NOT_READ_BACK: "were accepted, but could not be read to see what they hold.",
    Fate.NOT_TRIED: "are unchanged.",
}
_GO_ON = "Repeat this call with the same confirmation to go on. Nothing is written twice."
_START_ANEW = "This confirmation cannot go on. Preview again only those in notTried."


@dataclass
class Entry:
    """One record's line in the account. Whatever it holds is masked already.

    Records with the same `reason` are listed together. `effects` is what else is known of this one.
    """

    fate: Fate = Fate.NOT_TRIED
    reason: Json = field(default_factory=dict)
    effects: Json = field(default_factory=dict)
    old_values: Json | None = None


def account_of(
    context: Context[Any], entries: Mapping[str, Entry], done_key: str, *, can_go_on: bool
) -> Json:
    """Each record is counted under `done_key`, or named in exactly one list."""
    by_fate = {
        fate: {name: entry for name, entry in entries.items() if entry.fate is fate}
        for fate in Fate
    }
    done = by_fate.pop(Fate.DONE)
    left = {fate: found for fate, found in by_fate.items() if found}
    account: Json = {"requested": len(entries), done_key: len(done), "complete": not left}
    for fate, found in left.items():
        account[fate.value] = _by_reason(found) if fate in _WITH_REASONS else list(found)
    records = [{"id": name, **entry.effects} for name, entry in entries.items() if entry.effects]
    old = [e.old_values for e in entries.values() if e.old_values and e.fate not in _UNTOUCHED]
    account |= _listed(context, "records", records, is_long=False)
    account |= _listed(context, "oldValues", old, is_long=len(old) > _MOST_OLD_VALUES)
    advice = [f"Those in {fate} {_MEANINGS[fate]}" for fate in left]
    if left:
        advice.insert(0, "Tell the user that not all was done.")
    if left.keys() & UNFINISHED:
        advice.append(_GO_ON if can_go_on else _START_ANEW)
    return account | ({"actionRequired": " ".join(advice)} if advice else {})


def inline_or_linked(context: Context[Any], key: str, value: object) -> Json:
    is_short = len(exactjson.dumps(value)) <= _MOST_CHARS
    return {key: value} if is_short else linked(context, key, value)


def _listed(context: Context[Any], key: str, items: Sequence[Json], *, is_long: bool) -> Json:
    try:
        return (linked if is_long else inline_or_linked)(context, key, items) if items else {}
    except StateUnavailable:
        # A refusal would hide what was written.
        return {f"{key}Missing": "The file could not be stored. Repeat this call to get it."}


def _by_reason(entries: Mapping[str, Entry]) -> list[Json]:
    groups: dict[str, Json] = {}
    for name, entry in entries.items():
        reason = entry.reason
        if (text := exactjson.dumps(reason)) not in groups and sum(map(len, groups)) > _MOST_CHARS:
            code = {"error": reason["error"]} if "error" in reason else {}
            reason = code | {"problem": "There are too many reasons to show. Try one record alone."}
            text = exactjson.dumps(reason)
        groups.setdefault(text, {**reason, "ids": []})["ids"].append(name)
    return list(groups.values())
