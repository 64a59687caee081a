"""What a check may say in the report file, beside its result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from askgate.errors import Refusal

# Three parts, so that no IP address or amount has the shape of a version.
_VERSION = re.compile(r"[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,4}")

# Tells apart the ways in which one check can go wrong, where no code or status does.
Cause = Literal[
    "absent",
    "denied",
    "ignored",
    "invalid_setting",
    "mismatch",
    "no_answer",
    "no_credentials",
    "no_keys",
    "not_proven",
    "port_in_use",
    "preflight_refused",
    "refused",
    "renamed",
    "unaligned",
    "unreadable",
    "unsafe_url",
]


@dataclass(frozen=True)
class Version:
    """What a system gave as a version, which may be anything."""

    given: object

    @property
    def text(self) -> str | None:
        return (
            self.given if isinstance(self.given, str) and _VERSION.fullmatch(self.given) else None
        )


class Facts(TypedDict, total=False):
    """A text is written only if it is a word of `vocabulary.py`. No number may be an amount."""

    # What was checked
    family: str
    is_toolset: bool
    feed: str
    table: str
    statement: str

    # Why it did not pass
    cause: Cause
    code: str
    status: int
    warnings: Sequence[str]
    missing_fields: Sequence[str]

    # Releases and switches
    version: Version
    contract: int
    is_default_endpoint: bool
    mode: str
    settings_given: Sequence[str]
    switches_on: Sequence[str]
    books: Sequence[str]
    optional_tools: Sequence[str]
    declares_dates: bool
    applies_parameters: bool
    counts_rows: bool
    plain_ids: Sequence[str]

    # How many things are set up
    tools: int
    inquiries: int
    entities: int
    columns: int
    unmatched_columns: int
    parameters: int

    # Pages and speeds. Rows are counted by `roughly`.
    page_sizes: Sequence[int]
    page_seconds: Sequence[float]
    page_limit: int
    has_next_link: bool
    rows_at_least: int

    # Tie-outs, by their names
    agreed: Sequence[str]
    failed: Sequence[str]
    differed: Sequence[str]


def of_refusal(refusal: Refusal) -> Facts:
    facts: Facts = {"code": refusal.code}
    if status := getattr(refusal, "status", None):
        facts["status"] = status
    return facts


def of_answer(answer: Mapping[str, Any]) -> Facts:
    """The codes in a tool's result or refusal."""
    facts: Facts = {"code": str(answer["error"])} if "error" in answer else {}
    if warnings := answer.get("warnings"):
        facts["warnings"] = sorted({str(each.get("code")) for each in warnings})
    return facts


def roughly(rows: int) -> int:
    """Rounded down to a power of ten, since the number of customers or orders is a secret too."""
    return 10 ** (len(str(rows)) - 1) if rows > 0 else 0
