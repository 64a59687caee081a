"""/authorize: check the client's request, and ask the user before anything goes upstream."""

import base64
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
from starlette.responses import Response

from askgate import clock
from askgate.auth.audiences import Audience
from askgate.auth.scopes import BOOKS, RECORDS, WRITE, Power
from askgate.server.lambda_http import HttpRequest
from askgate.state.crypto import Sealer
from askgate_oauth import redirects
from askgate_oauth.server import pages
from askgate_oauth.server.audience import (
    chosen_resource,
    named_resource,
    possible_resources,
    wanted_scopes,
)
from askgate_oauth.server.authorization import Authorization, ClientRedirect
from askgate_oauth.server.clients import Client, Clients, is_published
from askgate_oauth.server.endpoints import Endpoints
from askgate_oauth.server.upstream_sign_in import UpstreamSignIn
from askgate_oauth.steps import OauthError, SignInStep

_COOKIE = "form"
_RANDOM_256_BITS = re.compile(r"[\w-]{43}", re.ASCII)
_MAX_STATE_CHARS = 4096
# The parameter by which the user, and not the client, names an endpoint.
_CHOICE, _UNDECIDED = "endpoint", "other"
_DECLINED = OauthError("access_denied", "The user did not allow access.")


class _Form(msgspec.Struct):
    authorization: Authorization
    expires_at: float


@dataclass(frozen=True)
class Consent:
    """The form carries the request, sealed so that it opens only with this browser's cookie."""

    sealer: Sealer
    clients: Clients
    upstream: UpstreamSignIn
    endpoints: Endpoints

    async def ask(self, step: SignInStep) -> Response:
        request, params = step.request, step.query()
        step.doing = "checking the AI client"
        step.client = params.get("client_id", "")
        client = await self.clients.find(step.client, params.get("redirect_uri"))
        step.client_name = client.name
        if len(params.get("state", "")) > _MAX_STATE_CHARS:
            raise OauthError("invalid_request", f"state may have {_MAX_STATE_CHARS} characters.")
        redirect_uri = self.clients.redirect_uri(client, params.get("redirect_uri"))
        client_redirect = ClientRedirect(redirect_uri, params.get("state"), request.origin)
        providers = self.upstream.providers
        try:
            challenge = _code_challenge(params)
            possible = possible_resources(request, params, providers)
        except OauthError as error:
            step.outcome, step.problem = error.code, error.problem
            return pages.redirect(client_redirect.error_url(error))
        is_named = named_resource(request, params.get("resource")) is not None
        resource = possible[0] if len(possible) == 1 else None
        if _CHOICE in params and not is_named:
            resource = chosen_resource(request, params[_CHOICE], providers)
        if resource is None:
            step.outcome = "choosing"
            return self._choice_page(request, params, possible, client, client_redirect)
        provider = providers[resource.family]
        scopes = wanted_scopes(resource, provider, params.get("scope", ""))
        # What is off today is not on the page, so the token must not gain it later.
        withheld = tuple(power.value for power, is_on in provider.powers.items() if not is_on)
        authorization = Authorization(
            client.id, client.name, client_redirect, challenge, resource, scopes, withheld
        )
        authorization.note_in(step)
        step.doing, step.client_redirect = "checking the address", client_redirect.error_url
        self.endpoints.require(resource)
        step.doing = "checking askgate's settings"
        other_endpoint = None if is_named else _choice_link(params, _UNDECIDED)
        return self._form_page(request, authorization, other_endpoint)

    async def answer(self, step: SignInStep) -> Response:
        request, form = step.request, await step.form()
        step.doing = "reading your answer on the consent form"
        authorization = self._opened(request, form.get("request", ""))
        authorization.note_in(step)
        if form.get("decision") == "read":
            reading = tuple(scope for scope in authorization.scopes if scope != WRITE)
            withheld = tuple(power.value for power in Power)
            authorization = msgspec.structs.replace(
                authorization, scopes=reading, withheld=withheld
            )
        if form.get("decision") in ("allow", "read"):
            return await self.upstream.start(step, authorization)
        step.outcome = _DECLINED.code
        return pages.redirect(authorization.client_redirect.error_url(_DECLINED))

    def _choice_page(
        self,
        request: HttpRequest,
        params: Mapping[str, str],
        possible: list[Audience],
        client: Client,
        client_redirect: ClientRedirect,
    ) -> Response:
        """It grants nothing: each choice leads to that endpoint's own form."""
        choices = [
            {
                "title": self.upstream.providers[resource.family].title,
                "url": request.origin + resource.path,
                "link": _choice_link(params, resource.path),
            }
            for resource in possible
        ]
        mistyped = params.get(_CHOICE, _UNDECIDED) != _UNDECIDED
        return pages.page(
            "choose.html",
            "Which endpoint?",
            client_name=client.name,
            choices=choices,
            problem=mistyped and f"That is not the address of an endpoint at {request.origin}.",
            params={name: params[name] for name in params if name != _CHOICE},
            cancel=client_redirect.error_url(_DECLINED),
        )

    def _form_page(
        self, request: HttpRequest, authorization: Authorization, other_endpoint: str | None
    ) -> Response:
        provider = self.upstream.providers[authorization.resource.family]
        provider.issuer.require_settings()
        # Kept if there is one, so that a form in another tab stays good.
        browser = pages.cookie(request, _COOKIE)
        browser = browser if _RANDOM_256_BITS.fullmatch(browser) else secrets.token_urlsafe(32)
        form = msgspec.json.encode(_Form(authorization, clock.now() + pages.BROWSER_SECONDS))
        client = authorization.client
        response = pages.page(
            "consent.html",
            "Allow access?",
            authorization=authorization,
            provider=provider,
            reads_records=RECORDS in authorization.scopes,
            reads_books=BOOKS in authorization.scopes,
            writes=WRITE in authorization.scopes,
            powers=[power for power, is_on in provider.powers.items() if is_on],
            origin=request.origin,
            other_endpoint=other_endpoint,
            publisher=redirects.destination(client) if is_published(client) else None,
            destination=redirects.destination(authorization.client_redirect.redirect_uri),
            request=base64.urlsafe_b64encode(self.sealer.seal(form, f"form#{browser}")).decode(),
        )
        pages.set_cookie(response, request, _COOKIE, browser)
        return response

    def _opened(self, request: HttpRequest, sealed: str) -> Authorization:
        if not request.is_ours(request.http.headers.get("origin", request.origin)):
            raise OauthError("invalid_request", "The form was sent by another site.", status=403)
        try:
            label = f"form#{pages.cookie(request, _COOKIE)}"
            plain = self.sealer.open(base64.urlsafe_b64decode(sealed), label)
        except ValueError:
            raise OauthError(
                "invalid_request",
                "The form is over ten minutes old, or was opened in another browser, or this "
                "browser blocks cookies.",
                status=403,
            ) from None
        form = msgspec.json.decode(plain, type=_Form)
        if form.expires_at < clock.now():
            raise OauthError("invalid_request", "The form is over ten minutes old.")
        return form.authorization


def _code_challenge(params: Mapping[str, str]) -> str:
    if params.get("response_type") != "code":
        raise OauthError("unsupported_response_type", "response_type must be code.")
    challenge = params.get("code_challenge", "")
    if params.get("code_challenge_method") != "S256" or not _RANDOM_256_BITS.fullmatch(challenge):
        raise OauthError("invalid_request", "Send a PKCE code_challenge made with S256.")
    return challenge


def _choice_link(params: Mapping[str, str], choice: str) -> str:
    return redirects.with_query("/authorize", {**params, _CHOICE: choice})
