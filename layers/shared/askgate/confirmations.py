"""Confirmations: a preview issues one, and redeeming it makes each write exactly once.

    issued ── claimed by one call ──► claimed ── anything was written ──► finished
       ▲                                 │
       └─ nothing was written, or a part ┘

Each step is a conditional write. If the holder of a claim died, nobody knows whether its write was
made, and every repeat is told so. Only a change to many records is taken over, since its progress
names each record before that is written.
"""

import secrets
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from askgate import clock, exactjson
from askgate.codes import Code
from askgate.context import Context
from askgate.errors import NeedsAnswer, Refusal, StateUnavailable, Unauthenticated
from askgate.results import Document, render
from askgate.state.crypto import digest
from askgate.state.sealed_values import open_value, seal_value
from askgate.telemetry.logs import logger

LIFETIME_SECONDS = 15 * 60
KEPT_SECONDS = 24 * 60 * 60
_HOLDER_GRACE_SECONDS = 5
_POLL_SECONDS = 0.25
_CHECK_FIRST = "Check whether the change was made before you preview it again."
_PLAIN_QUESTION = "Make the change that the assistant has just previewed?"

WriteResult = Mapping[str, Any] | Document


@dataclass(frozen=True)
class _Item:
    """What DynamoDB holds about one confirmation. Its bytes are sealed.

    One write leaves an `outcome`. A change in parts leaves `progress`, and `expires` once it ends.
    """

    expires: float
    basis: bytes
    claimed_until: float | None = None
    outcome: bytes | None = None
    progress: bytes | None = None
    question: bytes | None = None
    is_approved: bool = False


@dataclass
class Redemption:
    """The one attempt to make a confirmed write. `basis` is what the preview noted.

    `announce` is called just before each request that writes, and may refuse.
    """

    basis: Any
    announce: Callable[[], None] = lambda: None
    may_have_written: bool = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Put this around each request that writes.

        A refusal raised inside with `ran=False`, or a dead token, shows that it wrote nothing.
        """
        self.announce()
        before, self.may_have_written = self.may_have_written, True
        try:
            yield
        except (Refusal, Unauthenticated) as error:
            if not isinstance(error, Refusal) or error.ran is False:
                self.may_have_written = before
            raise


def issue_confirmation(
    context: Context[Any],
    subject: object,
    basis: object = None,
    *,
    token: str | None = None,
    question: str = _PLAIN_QUESTION,
) -> str:
    """`subject` is any JSON value that tells this write from every other: usually its arguments.

    `basis` is JSON for the write to use, such as a digest of what the preview saw. A tool whose
    callers confirm with a fixed word gives that as `token`, and its latest preview then counts.
    `question` is put to the user before the write, if their client can ask them.
    """
    token = token or secrets.token_hex(12)
    Slot(context, subject, token).issue(basis, question)
    return token


async def redeem_confirmation(
    context: Context[Any],
    subject: object,
    token: str,
    write: Callable[[Redemption], Awaitable[WriteResult]],
    how_to_check: str = _CHECK_FIRST,
) -> WriteResult:
    """Run `write`, unless a call with this token has. Then give its outcome, marked `repeated`.

    Whether the preview still holds is for `write` to check, since a repeat finds the data changed
    by the first call. If it fails before anything is written, the confirmation stays usable.
    """
    slot, platform = Slot(context, subject, token, how_to_check), context.platform
    await slot.claim_unless_over()
    if repeated := slot.repeated():
        return repeated
    redemption = Redemption(None)
    try:
        redemption.basis = slot.basis()
        result = await write(redemption)
        redemption.may_have_written = True
        shown = render(result, platform.masker, platform.settings.max_result_chars).text
    except BaseException as error:  # The deadline arrives as a cancellation.
        if not redemption.may_have_written:
            slot.settle()
            raise
        if isinstance(error, Refusal) and error.ran is not False:
            error.terms = context.terms
            slot.settle(outcome=_refused(error))
            raise
        unknown = _unknown("The call broke off after it began to write.", how_to_check)
        slot.settle(outcome=_refused(unknown))
        if isinstance(error, Refusal | Unauthenticated):
            raise unknown from None  # Either would tell the caller that nothing happened.
        raise
    slot.settle(outcome={"result": exactjson.loads(shown)})
    return result


class Slot:
    """Where one confirmation is stored. Another user, endpoint or subject finds another place."""

    _item: _Item
    _revision: str

    def __init__(
        self, context: Context[Any], subject: object, token: str, how_to_check: str = _CHECK_FIRST
    ) -> None:
        self._context, self._how_to_check = context, how_to_check
        self._table = context.platform.cache
        self._key = f"confirmation#{name_for(context, subject, token.strip())}"

    def issue(self, basis: object, question: str) -> None:
        expires = clock.now() + LIFETIME_SECONDS
        item = _Item(expires, self._seal(basis), question=self._seal(question))
        self._table.put(self._key, item, KEPT_SECONDS)

    async def claim_unless_over(self) -> bool:
        """False if earlier calls have used it up."""
        while True:
            item, now = self._read(), clock.now()
            if item.outcome is not None:
                return False
            if item.claimed_until is None or (item.progress and item.claimed_until <= now):
                if item.progress and item.expires <= now:
                    return False
                if self._claim():
                    return True
            elif item.claimed_until <= now:
                raise _unknown(
                    "An earlier call with this confirmation broke off.", self._how_to_check
                )
            if self._context.deadline.remaining <= 2 * _POLL_SECONDS:
                raise _unknown(
                    "Another call with this confirmation is still running.",
                    "Repeat this call shortly. It writes nothing twice, and gives the outcome.",
                )
            await clock.sleep(_POLL_SECONDS)

    def basis(self) -> Any:
        return self._open(self._item.basis)

    def progress(self) -> Any:
        return self._open(self._item.progress)

    def repeated(self) -> Document | None:
        """The stored outcome, if there is one. A refusal is raised."""
        if not (outcome := self._open(self._item.outcome)):
            return None
        if "refusal" in outcome:
            code, problem, action = outcome["refusal"]
            details = {**outcome["details"], "repeated": True}
            raise Refusal(code, problem, action, ran=outcome["ran"], **details)
        return Document({**outcome["result"], "repeated": True})

    def note(self, progress: object) -> None:
        """Store what a later call must assume if this one dies. The claim stays."""
        if not self._replace(self._advanced(progress, is_finished=False)):
            raise StateUnavailable("DynamoDB")

    def settle(
        self, *, outcome: object = None, progress: object = None, is_finished: bool = False
    ) -> bool:
        """End the claim, and say whether a repeat will find this or an earlier note.

        It never fails, since the call must still report.
        """
        item = self._item
        with suppress(StateUnavailable):
            if outcome is not None:
                item = _Item(item.expires, b"", outcome=self._seal(outcome))
            elif progress is not None:
                item = self._advanced(progress, is_finished=is_finished)
            if self._replace(replace(item, claimed_until=None)):
                return True
        return self._item.progress is not None

    def _advanced(self, progress: object, *, is_finished: bool) -> _Item:
        expires = 0 if is_finished else clock.now() + LIFETIME_SECONDS
        return replace(self._item, expires=expires, progress=self._seal(progress))

    def _seal(self, value: object) -> bytes:
        return seal_value(self._context.platform, self._key, value)

    def _open(self, sealed: bytes | None) -> Any:
        try:
            return open_value(self._context.platform, self._key, sealed) if sealed else None
        except ValueError:
            problem = "The server's encryption key has changed since this confirmation was issued."
            if self._item.outcome or self._item.progress:
                raise _unknown(problem, self._how_to_check) from None
            raise _invalid(f"{problem} Nothing was written.") from None

    def _read(self) -> _Item:
        if not (stored := self._table.get(self._key, _Item)):
            raise Refusal(
                Code.INVALID_CONFIRMATION,
                "This confirmation is not from a recent preview of these arguments by this user.",
                "Repeat the preview's arguments exactly, or call without a confirmation to "
                "preview.",
            )
        self._item, self._revision = stored.value, stored.revision
        return self._item

    def _replace(self, item: _Item) -> bool:
        """False if another call was first."""
        if revision := self._table.replace(self._key, item, KEPT_SECONDS, self._revision):
            self._item, self._revision = item, revision
        return bool(revision)

    def _claim(self) -> bool:
        item, now = self._item, clock.now()
        if item.expires <= now:
            minutes = LIFETIME_SECONDS // 60
            raise _invalid(f"A confirmation lasts {minutes} minutes. This one was never used.")
        until = now + self._context.deadline.remaining + _HOLDER_GRACE_SECONDS
        return self._replace(replace(item, claimed_until=until, is_approved=self._is_approved()))

    def _is_approved(self) -> bool:
        """Where the client can ask its user, it returns only after their yes."""
        item, context, answer = self._item, self._context, self._context.user_answer
        if answer is None or item.is_approved:
            return item.is_approved
        # The sealed basis is new with each preview, and no client has seen it.
        question_id = digest("question", item.basis.hex())
        if answer.question_id != question_id or answer.action is None:
            raise NeedsAnswer(self._open(item.question) or _PLAIN_QUESTION, question_id)
        logger.info(
            "user_answer",
            answer=answer.action,
            user=context.caller.user,
            client=context.caller.client,
            trace_id=context.trace_id,
        )
        if answer.action == "accept":
            return True
        declined = Refusal(
            Code.DECLINED,
            "The user was shown the change and did not agree to it. This call wrote nothing.",
            "Do not repeat it. Ask the user what they want instead.",
        )
        if answer.action == "decline" and not item.progress:
            self.settle(outcome=_refused(declined))
        raise declined


def name_for(context: Context[Any], subject: object, *more: str) -> str:
    """A hash of one user's subject at one endpoint, whatever the order of its keys."""
    return digest(context.path, context.caller.user, _in_key_order(subject), *more)


def _refused(refusal: Refusal) -> dict[str, Any]:
    parts = [refusal.code, refusal.problem, refusal.action]
    return {"refusal": parts, "ran": refusal.ran, "details": refusal.details}


def _invalid(problem: str) -> Refusal:
    advice = "Call without a confirmation to preview again."
    return Refusal(Code.INVALID_CONFIRMATION, problem, advice)


def _unknown(what: str, advice: str) -> Refusal:
    problem = f"{what} The change may or may not have been made, and it was not sent again."
    return Refusal(Code.OUTCOME_UNKNOWN, problem, advice, ran=None)


def _in_key_order(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _in_key_order(value[key]) for key in sorted(value)}
    if isinstance(value, list | tuple):
        return [_in_key_order(inner) for inner in value]
    return value
