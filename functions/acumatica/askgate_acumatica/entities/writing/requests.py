"""What a save and an action share: a plan, one request that writes, and the audit line."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from askgate.caveats import Caveat
from askgate.codes import Code
from askgate.confirmations import Redemption
from askgate.errors import Refusal, UpstreamFailure
from askgate.telemetry.logs import logger
from askgate.upstream import Reply
from askgate_acumatica.entities.client import EntityClient, field_errors, turned_away
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.entities.shapes import PlainRecord
from askgate_acumatica.entities.values import wrapped
from askgate_acumatica.entities.writing.changes import state_of
from askgate_acumatica.odata import complaint

# The rest of the call's time is for reading the record back.
_SHARE_FOR_THE_WRITE = 0.75
_FEWEST_SECONDS = 5


@dataclass
class Plan:
    """The preview of one record: what is shown of it, and what its write must remember."""

    shown: dict[str, Any]
    basis: dict[str, Any]
    warnings: list[Caveat]


@dataclass(frozen=True)
class Write:
    """One save or action on one entity. `operation` is create, update or the action's name."""

    client: EntityClient
    entity: Entity
    operation: str
    how_to_check: str

    async def send(
        self,
        redemption: Redemption,
        method: str,
        path: str,
        body: object,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """The reply, if it is a success. It is never sent twice."""
        context = self.client.context
        if context.deadline.remaining < _FEWEST_SECONDS:
            problem = "Too little time was left to write and read back. Nothing was written."
            raise Refusal(Code.TIMEOUT, problem, "Repeat the call.")
        # The read-back is paid for now, so that no limit can come between the two.
        context.system.rate_limit.spend(context.caller.user)
        deadline = context.deadline.share(_SHARE_FOR_THE_WRITE)
        with redemption.writing():
            try:
                reply = await self.client.send(
                    method, path, body=body, headers=headers, deadline=deadline
                )
            except Refusal as refusal:
                if refusal.ran is None:
                    refusal.advice = (self.how_to_check,)
                raise
            if reply.status not in (200, 202, 204):
                raise self._refusal(reply)
        return reply

    def unknown(self, what: str, code: str = Code.OUTCOME_UNKNOWN, **details: Any) -> Refusal:
        problem = f"{what} The change may or may not have been made, and it was not sent again."
        return Refusal(code, problem, self.how_to_check, ran=None, **details)

    def audit(self, stage: str, record: PlainRecord | None, **names: object) -> None:
        """It names the record by its id, and the fields, and holds no value."""
        context = self.client.context
        logger.info(
            "record_change",
            stage=stage,
            user=context.caller.user,
            client=context.caller.client,
            entity=self.entity.name,
            operation=self.operation,
            record_id=record and record["id"],
            trace_id=context.trace_id,
            extra=names,
        )

    def _refusal(self, reply: Reply) -> Refusal:
        if refusal := turned_away(reply):
            return refusal
        if reply.status == 412:
            return record_changed()
        message = complaint(reply)[0]
        said: dict[str, Any] = {"acumaticaMessage": message} if message else {}
        if not 400 <= reply.status < 500 or reply.status == 408:
            # A 500 may follow the commit, and a gateway's error says nothing of it.
            what = f"Acumatica answered with HTTP {reply.status}."
            return self.unknown(what, Code.UPSTREAM_UNAVAILABLE, **said)
        with suppress(UpstreamFailure):
            if errors := field_errors(self.client, reply.json()):
                said["fieldErrors"] = errors
        return Refusal(
            Code.REJECTED,
            f"Acumatica refused the change (HTTP {reply.status}). Nothing was saved.",
            "Correct what it names, and preview again.",
            **said,
        )


def require_unchanged(redemption: Redemption, record: PlainRecord | None) -> None:
    if state_of(record) != redemption.basis["state"]:
        raise record_changed()


def record_changed() -> Refusal:
    return Refusal(
        Code.RECORD_CHANGED,
        "The record was changed, created or removed after the preview. Nothing was written.",
        "Call without a confirmation to preview again, and show the user what is different.",
    )


def stored_keys(entity: Entity, record: PlainRecord) -> dict[str, Any]:
    return {
        name: wrapped(entity.root.fields[name], record.get(f"{name}.id", record.get(name)))
        for name in entity.key_names
    }


def without_details(record: PlainRecord) -> PlainRecord:
    """A write's result must fit, however many lines the record has."""
    return {name: value for name, value in record.items() if not isinstance(value, list)}
