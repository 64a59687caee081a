"""A container's copy of $metadata. A failed read leaves nothing behind."""

from dataclasses import dataclass
from typing import Any

from askgate import clock
from askgate.auth.acumatica_licence import LoginLimit
from askgate.codes import Code
from askgate.context import Context
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.telemetry import tracing
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.odata import OData
from askgate_acumatica.system import Acumatica


class MetadataUnavailable(Refusal):
    """A refusal because $metadata could not be read."""

    def __init__(self, why: str) -> None:
        super().__init__(
            Code.METADATA_UNAVAILABLE,
            f"Without Acumatica's $metadata, askgate cannot tell how an inquiry must be run. {why}",
            "Try again shortly.",
        )


@dataclass(frozen=True)
class _Copy:
    metadata: Metadata
    document: bytes
    read_at: float
    clearing: str
    call: Deadline


class MetadataCache:
    """A container's copy of $metadata.

    `clearing` names the latest use of clear_cache, which outdates all that was read before.
    """

    def __init__(self, system: Acumatica) -> None:
        self._seconds = system.settings.acumatica_metadata_ttl
        self._copy: _Copy | None = None

    def recent(self, clearing: str) -> Metadata | None:
        copy = self._copy
        if copy and copy.clearing == clearing and clock.now() - copy.read_at < self._seconds:
            tracing.note_cache(hit=True)
            return copy.metadata
        return None

    async def current(
        self, context: Context[Any], odata: OData, clearing: str, deadline: Deadline
    ) -> Metadata:
        """As this caller sees it now. One call reads it once at most."""
        copy = self._copy
        if copy and copy.call is context.deadline:
            return copy.metadata
        tracing.note_cache(hit=False)
        read_at = clock.now()
        try:
            document = await odata.metadata(deadline)
            metadata = copy.metadata if copy and copy.document == document else Metadata(document)
        except LoginLimit:
            raise
        except UpstreamFailure as failure:
            raise MetadataUnavailable(failure.problem) from failure
        except ValueError:
            raise MetadataUnavailable("Acumatica sent something else, or only a part.") from None
        self._copy = _Copy(metadata, document, read_at, clearing, context.deadline)
        return metadata
