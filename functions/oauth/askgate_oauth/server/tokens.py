"""/token and /revoke: askgate's own codes and tokens."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
from starlette.responses import JSONResponse, Response

from askgate import clock
from askgate.auth.audiences import Audience
from askgate.auth.records import Connection, Grant, Issued, SignInRef, Token, ValidToken
from askgate.state.platform import Platform
from askgate_oauth.pkce import challenge_of
from askgate_oauth.server import rotation
from askgate_oauth.server.audience import named_resource
from askgate_oauth.server.authorization import Authorization
from askgate_oauth.server.clients import GRANT_TYPES, Client, Clients
from askgate_oauth.steps import OauthError, SignInStep, invalid_grant
from askgate_oauth.upstream.grants import IDLE_SECONDS, renewed, still_renewing
from askgate_oauth.upstream.providers import Provider

CODE_SECONDS = 120
# Also the longest that a user whose access was taken away upstream can go unnoticed.
_MAX_ACCESS_SECONDS = 3600
_MARGIN_SECONDS = 120


class _Code(msgspec.Struct, frozen=True):
    authorization: Authorization
    generation: str
    used: bool = False


@dataclass(frozen=True)
class Tokens:
    """The issuer of askgate's own codes and tokens."""

    platform: Platform
    providers: Mapping[str, Provider]
    clients: Clients

    def issue_code(
        self,
        authorization: Authorization,
        grant_id: str,
        generation: str,
        seconds: int = CODE_SECONDS,
    ) -> str:
        code = Token("code", SignInRef(grant_id, connection_id=secrets.token_hex(16)))
        self.platform.sign_ins.put(code.key, _Code(authorization, generation), seconds)
        return code.text

    async def exchange(self, step: SignInStep) -> Response:
        form = await step.form()
        grant_type = _required(form, "grant_type")
        if grant_type not in GRANT_TYPES:
            problem = f"grant_type must be {' or '.join(GRANT_TYPES)}."
            raise OauthError("unsupported_grant_type", problem)
        if grant_type == "authorization_code":
            return self._redeem_code(step, form, self.clients.authenticate(step, form))
        step.name = "refresh"
        return await self._refresh(step, form, self.clients.authenticate(step, form))

    async def revoke(self, step: SignInStep) -> Response:
        """Either token ends that client's connection. A dead one is no error (RFC 7009)."""
        form = await step.form()
        client = self.clients.authenticate(step, form)
        token = Token.parse(_required(form, "token"), "access", "refresh")
        valid = token.validate(self.platform.sign_ins) if token else None
        if token and valid and valid.connection.value.client == client.id:
            step.note(valid.connection.value, valid.grant)
            self.platform.sign_ins.delete(token.sign_in.connection_key)
            self.platform.cache.delete(valid.grant.kept_rows_key)
        else:
            step.outcome = "unknown_token"
        return JSONResponse({})

    def _redeem_code(self, step: SignInStep, form: Mapping[str, str], client: Client) -> Response:
        table, verifier = self.platform.sign_ins, _required(form, "code_verifier")
        code = _parsed(_required(form, "code"), "code")
        items = table.read(code.key, code.sign_in.grant_key)
        stored = items.get(code.key, _Code)
        if stored is None or stored.value.authorization.client != client.id:
            raise invalid_grant("The code has expired, or is not this client's.")
        authorization = stored.value.authorization
        authorization.note_in(step)
        if not secrets.compare_digest(challenge_of(verifier), authorization.code_challenge):
            raise invalid_grant("The code_verifier does not match the code_challenge.")
        redirect_uri = authorization.client_redirect.redirect_uri
        if form.get("redirect_uri", redirect_uri) != redirect_uri:
            raise invalid_grant("The redirect_uri is not the one that the code was sent to.")
        resource = _narrowed(step, form, authorization.resource)
        grant = items.value(code.sign_in.grant_key, Grant)
        if grant is None or grant.generation != stored.value.generation:
            raise invalid_grant("This sign-in has ended.")
        step.user = grant.user
        spent = msgspec.structs.replace(stored.value, used=True)
        if stored.value.used or not table.replace(code.key, spent, CODE_SECONDS, stored.revision):
            table.delete(code.sign_in.connection_key)
            raise invalid_grant("The code was used before, so its tokens have been revoked.")
        connection = Connection(
            grant.generation,
            client.id,
            step.request.origin,
            resource,
            authorization.scopes,
            authorization.withheld,
        )
        table.put(code.sign_in.connection_key, connection, IDLE_SECONDS)
        self.clients.keep(client)
        return self._issue(code, connection, grant)

    async def _refresh(self, step: SignInStep, form: Mapping[str, str], client: Client) -> Response:
        token = _parsed(_required(form, "refresh_token"), "refresh")
        valid = self._usable(step, token, client)
        _narrowed(step, form, valid.connection.value.resource)
        grant_id, deadline = token.sign_in.grant_id, step.request.deadline
        grant = await renewed(self.platform, self.providers, grant_id, valid.grant, deadline)
        # Only now, so that a refresh which failed upstream retires nothing.
        connection = self._note_use(step, token, client, valid)
        forked_at = rotation.retired_at(connection, token, valid.issued)
        return self._issue(token, connection, grant, forked_at)

    def _usable(self, step: SignInStep, token: Token, client: Client) -> ValidToken:
        valid = token.validate(self.platform.sign_ins)
        if valid is None or valid.connection.value.client != client.id:
            raise invalid_grant("The refresh token has ended, or is not this client's.")
        step.note(valid.connection.value, valid.grant)
        if rotation.is_replay(valid.connection.value, token, valid.issued, clock.now()):
            # Two parties hold this sign-in, and there is no telling which of them is the thief.
            self.platform.sign_ins.delete(token.sign_in.connection_key)
            raise invalid_grant("The refresh token was retired, so this client is signed out.")
        return valid

    def _note_use(
        self, step: SignInStep, token: Token, client: Client, valid: ValidToken
    ) -> Connection:
        """Move the connection's head, which of several racers only one can do, and prolong it."""
        table, prolonged = self.platform.sign_ins, False
        while step.request.deadline.remaining:
            stored = valid.connection
            used = rotation.after_use(stored.value, token, valid.issued, clock.now())
            if prolonged and used == stored.value:
                return used
            if table.replace(token.sign_in.connection_key, used, IDLE_SECONDS, stored.revision):
                return used
            valid, prolonged = self._usable(step, token, client), True
        raise still_renewing()

    def _issue(
        self, parent: Token, connection: Connection, grant: Grant, forked_at: float | None = None
    ) -> Response:
        # Ours ends first, so that a client refreshes while the upstream token still works.
        left = grant.upstream_expires_at - clock.now()
        seconds = int(min(_MAX_ACCESS_SECONDS, left - min(_MARGIN_SECONDS, left / 4)))
        if seconds < 1:
            raise invalid_grant("The upstream sign-in has expired, and cannot be refreshed.")
        access, refresh = Token("access", parent.sign_in), Token("refresh", parent.sign_in)
        self.platform.sign_ins.put(access.key, Issued(), seconds)
        issued = Issued(connection.heads[-1].id, forked_at)
        self.platform.sign_ins.put(refresh.key, issued, IDLE_SECONDS)
        return JSONResponse(
            {
                "access_token": access.text,
                "token_type": "Bearer",
                "expires_in": seconds,
                "refresh_token": refresh.text,
                "scope": " ".join((connection.resource.scope, *connection.scopes)),
            }
        )


def _narrowed(step: SignInStep, form: Mapping[str, str], approved: Audience) -> Audience:
    """The `resource` of a token request may repeat what the user approved, and never add to it."""
    resource = named_resource(step.request, form.get("resource")) or approved
    if not approved.covers(resource):
        raise OauthError("invalid_target", f"The user approved {approved.path} only.")
    return resource


def _parsed(text: str, kind: str) -> Token:
    if token := Token.parse(text, kind):
        return token
    raise invalid_grant(f"That is not a {kind} token of this server.")


def _required(form: Mapping[str, str], name: str) -> str:
    if name not in form:
        raise OauthError("invalid_request", f"The form-encoded body must have {name}.")
    return form[name]
