"""Oauth mode: the caller sends a token of ours, which points to their upstream grant."""

from dataclasses import dataclass

from askgate.auth.audiences import METADATA_PATH, Audience
from askgate.auth.identity import Credential
from askgate.auth.records import Connection, Grant, SignInRef, Token, grant_id
from askgate.auth.scopes import added_at
from askgate.context import Caller
from askgate.deadline import Deadline
from askgate.errors import Unauthenticated
from askgate.state.platform import Platform

_SIGN_IN_AGAIN = "This token has expired or was revoked. Refresh it, or sign in again."


@dataclass(frozen=True)
class SignInAuthenticator:
    """Finds the caller by an access token of ours.

    `upstream` identifies the system, so that no grant follows a changed URL to another one.
    `scopes` are those that are on besides the endpoint's own.
    """

    platform: Platform
    family: str
    upstream: str
    scopes: tuple[str, ...] = ()

    def challenge(self, origin: str, path: str) -> dict[str, str]:
        resource = Audience.at(path) or Audience(self.family)
        scope = " ".join((resource.scope, *added_at(resource, self.scopes)))
        return {"resource_metadata": f"{origin}{METADATA_PATH}{path}", "scope": scope}

    async def authenticate(self, credential: Credential, deadline: Deadline) -> Caller:
        return self._caller(credential)

    async def recover(self, credential: Credential, rejected: Caller) -> Caller | None:
        caller = self._caller(credential)
        return None if caller.upstream_token == rejected.upstream_token else caller

    def _caller(self, credential: Credential) -> Caller:
        token = Token.parse(credential.token, "access")
        if token is None:
            raise Unauthenticated("This is not an askgate access token. Sign in to get one.")
        valid = token.validate(self.platform.sign_ins)
        if valid is None:
            raise Unauthenticated(_SIGN_IN_AGAIN)
        connection, grant = valid.connection.value, valid.grant
        if not (
            connection.origin == credential.origin
            and connection.resource.covers(Audience.at(credential.path))
            and token.sign_in.grant_id == grant_id(self.family, self.upstream, grant.user)
        ):
            raise Unauthenticated("This token is for another endpoint. Sign in to this one.")
        return signed_in_caller(self.platform, token.sign_in, connection, grant)


def signed_in_caller(
    platform: Platform, sign_in: SignInRef, connection: Connection, grant: Grant
) -> Caller:
    access = platform.sealer.open_text(grant.sealed_access_token, sign_in.grant_key)
    if access is None:
        raise Unauthenticated(_SIGN_IN_AGAIN)
    return Caller(
        user=grant.user,
        client=connection.client,
        upstream_token=access,
        groups=frozenset(grant.groups),
        groups_problem=grant.groups_problem,
        scopes=frozenset(connection.scopes),
        withheld=frozenset(connection.withheld),
        sign_in=sign_in.text,
        generation=grant.generation,
    )
