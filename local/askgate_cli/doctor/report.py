"""What the checks found, printed as they find it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Unpack

from askgate_cli.doctor.checks import Check, TitledCheck
from askgate_cli.doctor.facts import Facts

_MAX_TEXT_CHARS = 1500


class Failure(Exception):
    """A failure that leaves the checks behind it nothing to work with."""

    def __init__(self, check: Check, problem: str, fix: str, **facts: Unpack[Facts]) -> None:
        super().__init__(problem, fix)
        self.check, self.problem, self.fix, self.facts = check, problem, fix, facts


@dataclass(frozen=True)
class Outcome:
    """A line of the screen without its sentences. `seconds` have passed since the line before."""

    check: Check
    level: str
    facts: Facts
    seconds: float


@dataclass
class Report:
    """With `is_for_file`, a few more requests are made, for what only the report file tells."""

    write: Callable[[str], None]
    is_for_file: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    outcomes: list[Outcome] = field(default_factory=list)
    _noted_at: float = field(default_factory=monotonic)

    @property
    def failed(self) -> bool:
        return self.counts["FAIL"] > 0

    def ok(self, check: Check | TitledCheck, finding: str, **facts: Unpack[Facts]) -> None:
        self._add("ok", check, facts, finding)

    def skip(self, check: Check | TitledCheck, why: str, **facts: Unpack[Facts]) -> None:
        self._add("skip", check, facts, why)

    def warn(
        self, check: Check | TitledCheck, problem: str, fix: str, **facts: Unpack[Facts]
    ) -> None:
        self._add("warn", check, facts, problem, fix)

    def fail(
        self, check: Check | TitledCheck, problem: str, fix: str, **facts: Unpack[Facts]
    ) -> None:
        self._add("FAIL", check, facts, problem, fix)

    def stopped_by(self, failure: Failure) -> None:
        self.fail(failure.check, failure.problem, failure.fix, **failure.facts)

    def note(self, check: Check, **facts: Unpack[Facts]) -> None:
        """For the report file alone."""
        self._record("note", check, facts)

    def heading(self, title: str) -> None:
        self.write("\n" * bool(self.counts) + _plain(title))

    def remark(self, text: str) -> None:
        """For the screen alone."""
        self.write(_plain(text))

    def summary(self) -> None:
        counts = self.counts
        self.write(
            f"\n{counts['ok']} passed, {counts['FAIL']} failed, "
            f"{counted(counts['warn'], 'warning')}, {counts['skip']} skipped."
        )

    def _add(
        self, level: str, check: Check | TitledCheck, facts: Facts, text: str, fix: str = ""
    ) -> None:
        self._record(level, check if isinstance(check, Check) else check.check, facts)
        self.counts[level] += 1
        self.write(f"  {level:<5} {_plain(str(check))}: {_plain(text)}")
        if fix:
            self.write(f"        Fix: {_plain(fix)}")

    def _record(self, level: str, check: Check, facts: Facts) -> None:
        before, self._noted_at = self._noted_at, monotonic()
        self.outcomes.append(Outcome(check, level, facts, self._noted_at - before))


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _plain(text: str) -> str:
    """Servers choose part of the text, and must not steer the terminal or add lines."""
    return "".join(c if c.isprintable() else " " for c in text[:_MAX_TEXT_CHARS]).strip()
