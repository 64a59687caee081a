"""One log line per call. It never holds a token, a row or a value written to a record."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from askgate import exactjson
from askgate.context import Context
from askgate.errors import Refusal, Unauthenticated
from askgate.logs import logger
from askgate.masking import REDACTED, mask_text

_MAX_LOGGED_CHARS = 4_000
_MAX_LOGGED_ARGUMENTS = 50
_OMITTED = "[omitted]"


@dataclass
class Entry:
    """Arguments appear by name alone until the call is known to be one whose values may show."""

    loggable: set[str] = field(default_factory=set)
    row_count: int | None = None


@contextmanager
def audited(context: Context[Any], tool: str, arguments: Mapping[str, Any]) -> Iterator[Entry]:
    entry, started, outcome = Entry(), time.perf_counter(), "server_fault"
    try:
        yield entry
        outcome = "ok"
    except Refusal as refusal:
        outcome = refusal.code
        raise
    except Unauthenticated:
        outcome = "unauthenticated"
        raise
    finally:
        logger.info(
            "call",
            family=context.family,
            endpoint=context.path,
            user=context.caller.user,
            client=context.caller.client,
            tool=tool[:200],
            arguments={
                name[:200]: _logged(context, name, value) if name in entry.loggable else _OMITTED
                for name, value in list(arguments.items())[:_MAX_LOGGED_ARGUMENTS]
            },
            outcome=outcome,
            row_count=entry.row_count,
            duration_ms=round((time.perf_counter() - started) * 1000, 1),
            trace_id=context.trace_id,
        )


def _logged(context: Context[Any], name: str, value: Any) -> object:
    masker = context.platform.masker
    if masker.hides(name):
        return REDACTED
    if value is None or isinstance(value, int):
        return value
    text = value if isinstance(value, str) else exactjson.dumps(masker.mask(value, set()))
    return mask_text(text[:_MAX_LOGGED_CHARS])
