"""What the checks found, printed as they find it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

_MAX_TEXT_CHARS = 1500


class Failure(Exception):
    """A failure that leaves the checks behind it nothing to work with."""

    def __init__(self, check: str, problem: str, fix: str) -> None:
        super().__init__(check, problem, fix)


@dataclass
class Report:
    write: Callable[[str], None]
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def failed(self) -> bool:
        return self.counts["FAIL"] > 0

    def ok(self, check: str, finding: str) -> None:
        self._add("ok", check, finding)

    def skip(self, check: str, why: str) -> None:
        self._add("skip", check, why)

    def warn(self, check: str, problem: str, fix: str) -> None:
        self._add("warn", check, problem, fix)

    def fail(self, check: str, problem: str, fix: str) -> None:
        self._add("FAIL", check, problem, fix)

    def heading(self, title: str) -> None:
        self.write("\n" * bool(self.counts) + _plain(title))

    def summary(self) -> None:
        counts = self.counts
        self.write(
            f"\n{counts['ok']} passed, {counts['FAIL']} failed, "
            f"{counted(counts['warn'], 'warning')}, {counts['skip']} skipped."
        )

    def _add(self, level: str, check: str, text: str, fix: str = "") -> None:
        self.counts[level] += 1
        self.write(f"  {level:<5} {_plain(check)}: {_plain(text)}")
        if fix:
            self.write(f"        Fix: {_plain(fix)}")


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _plain(text: str) -> str:
    """Servers choose part of the text, and must not steer the terminal or add lines."""
    return "".join(c if c.isprintable() else " " for c in text[:_MAX_TEXT_CHARS]).strip()
