"""Clients that go by a metadata document, with the last good copy of each."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec

from askgate import clock
from askgate.errors import StateUnavailable
from askgate.state.crypto import digest
from askgate.state.store import Table
from askgate.telemetry.logs import logger
from askgate_oauth import redirects
from askgate_oauth.server.client_documents import DocumentUnavailable, fetch_document
from askgate_oauth.steps import OauthError

_KEPT_SECONDS = 30 * 24 * 3600
_PASSING = "Try again shortly. Some publishers turn away requests from datacentres."
_LASTING = "The client's maker publishes that document, and only they can mend it."
_ADD_AGAIN = "remove this server from your AI client and add it again, so that it registers."


class DocumentCopy(msgspec.Struct, frozen=True):
    """A cached copy of the metadata that a client publishes."""

    name: str
    redirect_uris: tuple[str, ...]
    fresh_until: float

    def serves(self, redirect_uri: str | None) -> bool:
        listed = not redirect_uri or redirects.is_registered(redirect_uri, self.redirect_uris)
        return listed and clock.now() < self.fresh_until


@dataclass(frozen=True)
class PublishedClients:
    """Documents are accepted even when not `advertised`, since a client may remember that."""

    table: Table
    advertised: bool

    async def find(self, client_id: str, redirect_uri: str | None) -> DocumentCopy:
        key = f"document#{digest(client_id)}"
        copy = self.table.read(key).value(key, DocumentCopy)
        if copy and copy.serves(redirect_uri):
            return copy
        try:
            metadata, fresh_seconds = await fetch_document(client_id)
        except DocumentUnavailable as error:
            if copy is None:
                raise OauthError(error.code, error.problem, self._way_round(_PASSING)) from None
            logger.warning("client_document_stale", client=client_id, problem=error.problem)
            return copy
        except OauthError as error:
            # Its publisher has withdrawn or spoiled it, which a later outage must not undo.
            if copy:
                self.table.delete(key)
            raise OauthError(error.code, error.problem, self._way_round(_LASTING)) from None
        copy = DocumentCopy(metadata.name, metadata.redirect_uris, clock.now() + fresh_seconds)
        with suppress(StateUnavailable):
            self.table.put(key, copy, _KEPT_SECONDS)
        return copy

    def _way_round(self, cause: str) -> str:
        if not self.advertised:
            return f"askgate no longer asks for such documents, so {_ADD_AGAIN}"
        return (
            f"{cause} If it keeps failing, the administrator can set OAUTH_CLIENT_DOCUMENTS (the "
            f"stack parameter OauthClientDocuments) to false. Then {_ADD_AGAIN}"
        )
