"""Acting for a user after their call has returned, by a reference to their sign-in.

A worker holds no client secret, so it asks the oauth function to renew the upstream token. Neither
the request nor the reply holds a token: the worker reads the new one from the sign-in table.
"""

import asyncio

import msgspec

from askgate import clock
from askgate.auth.records import Connection, Grant, SignInRef
from askgate.auth.sign_in import signed_in_caller
from askgate.codes import Code
from askgate.context import Caller
from askgate.deadline import Deadline
from askgate.errors import Refusal, StateUnavailable, Unauthenticated
from askgate.state import functions
from askgate.state.platform import Platform

ENDED = "The user's sign-in has ended."
_MARGIN_SECONDS = 120


class RenewalRequest(msgspec.Struct, frozen=True):
    """The event of the private invoke. `checked_at` tells which state of the grant was seen."""

    sign_in: str
    checked_at: float


class RenewalReply(msgspec.Struct, frozen=True):
    """The oauth function's reply to a renewal.

    `outcome` is `ok`, `ended` or the code of a refusal that leaves the sign-in standing.
    """

    outcome: str
    problem: str = ""
    action: str = ""


async def caller_for(
    platform: Platform, sign_in: str, deadline: Deadline, rejected: Caller | None = None
) -> Caller:
    """The caller whose `Caller.sign_in` this is, with an upstream token that should work.

    `rejected` is a caller whose token the upstream has just refused. Raises Unauthenticated once
    the sign-in has ended, and a Refusal if a later try may succeed.
    """
    reference = SignInRef.parse(sign_in)
    connection, grant = _standing(platform, reference)
    caller = signed_in_caller(platform, reference, connection, grant)
    was_rejected = rejected is not None and rejected.upstream_token == caller.upstream_token
    if not (was_rejected or _is_due(grant)):
        return caller
    try:
        await _renew(platform, RenewalRequest(sign_in, grant.checked_at), deadline)
    except Refusal:
        # While the token lasts, a failed renewal need not stop the work.
        if was_rejected or grant.upstream_expires_at <= clock.now():
            raise
    return signed_in_caller(platform, reference, *_standing(platform, reference))


def _standing(platform: Platform, reference: SignInRef) -> tuple[Connection, Grant]:
    if found := reference.read(platform.sign_ins):
        return found
    raise Unauthenticated(ENDED)


def _is_due(grant: Grant) -> bool:
    left = grant.upstream_expires_at - clock.now()
    if grant.sealed_refresh_token is None:
        return left <= 0
    # By its share too, or a short-lived token would be renewed at every request.
    lifetime = grant.upstream_expires_at - (grant.refreshed_at or grant.checked_at)
    return left <= max(0, min(_MARGIN_SECONDS, lifetime / 4))


async def _renew(platform: Platform, request: RenewalRequest, deadline: Deadline) -> None:
    name, event = platform.settings.oauth_function, msgspec.structs.asdict(request)
    try:
        async with asyncio.timeout(deadline.remaining):
            answer = await asyncio.to_thread(functions.invoke, name, event)
        reply = msgspec.convert(answer, RenewalReply)
    except TimeoutError:
        raise Refusal(Code.TIMEOUT, "The sign-in was not renewed in time.", "Try again.") from None
    except msgspec.ValidationError:
        raise StateUnavailable("Lambda") from None
    if reply.outcome == "ended":
        raise Unauthenticated(reply.problem)
    if reply.outcome != "ok":
        raise Refusal(reply.outcome, reply.problem, reply.action)
