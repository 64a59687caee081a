"""Cursors that reveal nothing, expire, and work only for their own user and query."""

import base64
from typing import Any, TypeVar

import msgspec

from askgate import clock
from askgate.codes import Code
from askgate.context import Context
from askgate.errors import Refusal
from askgate.state.crypto import digest

LIFETIME_SECONDS = 15 * 60

T = TypeVar("T")


def issue_cursor(
    context: Context[Any], query: object, position: object, lifetime: int = LIFETIME_SECONDS
) -> str:
    """`query` is any JSON value that tells this question from every other."""
    plain = msgspec.msgpack.encode((int(clock.now()) + lifetime, position))
    sealed = context.platform.sealer.seal(plain, _label(context, query))
    return base64.urlsafe_b64encode(sealed).decode().rstrip("=")


def open_cursor(context: Context[Any], query: object, cursor: str, kind: type[T]) -> T:
    try:
        sealed = base64.urlsafe_b64decode(cursor.strip() + "==")
        plain = context.platform.sealer.open(sealed, _label(context, query))
        expires, position = msgspec.msgpack.decode(plain, type=tuple[int, msgspec.Raw])
    except ValueError:
        raise Refusal(
            Code.INVALID_CURSOR,
            "The cursor was altered, or it belongs to another query or user.",
            "Repeat the arguments of the call that returned it, or start again without a cursor.",
        ) from None
    if expires <= clock.now():
        raise Refusal(
            Code.CURSOR_EXPIRED, "A cursor lasts 15 minutes.", "Start again without a cursor."
        )
    return msgspec.msgpack.decode(position, type=kind)


def _label(context: Context[Any], query: object) -> str:
    return "cursor#" + digest(context.path, context.caller.user, query)
