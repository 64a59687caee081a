"""The trip to the upstream's login page, and the return to /callback."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
from starlette.responses import Response

from askgate.errors import Refusal, Unauthenticated
from askgate.state.crypto import digest
from askgate.state.platform import Platform
from askgate.telemetry.logs import logger
from askgate_oauth.server import pages
from askgate_oauth.server.authorization import Authorization
from askgate_oauth.server.tokens import CODE_SECONDS, Tokens
from askgate_oauth.steps import OauthError, SignInStep, misconfigured
from askgate_oauth.upstream.accounts import Account, IdentityEvidence, claimed_names
from askgate_oauth.upstream.grants import UserGrant
from askgate_oauth.upstream.issuer import UpstreamTokens
from askgate_oauth.upstream.login import Login
from askgate_oauth.upstream.providers import Provider


class _Pending(msgspec.Struct):
    authorization: Authorization
    browser_digest: str
    sealed_verifier: bytes
    nonce: str


@dataclass(frozen=True)
class UpstreamSignIn:
    """The user's trip to the upstream issuer and back."""

    platform: Platform
    providers: Mapping[str, Provider]
    tokens: Tokens

    async def start(self, step: SignInStep, authorization: Authorization) -> Response:
        request, provider = step.request, self._provider(authorization)
        step.doing = "finding the login page"
        step.client_redirect = authorization.client_redirect.error_url
        login = Login(provider.issuer, f"{request.origin}/callback")
        link = await login.link(provider.scopes, provider.authorize_params, request.deadline)
        if step.is_from_command_line:
            await login.try_link(link, request.deadline)
        state, browser = login.state, secrets.token_urlsafe(32)
        sealed_verifier = self.platform.sealer.seal(login.verifier.encode(), _key(state))
        pending = _Pending(authorization, digest(browser), sealed_verifier, login.nonce)
        self.platform.sign_ins.put(_key(state), pending, pages.BROWSER_SECONDS)
        response = pages.redirect(link)
        pages.set_cookie(response, request, _cookie_name(state), browser)
        return response

    async def finish(self, step: SignInStep) -> Response:
        request, params = step.request, step.query()
        state = params.get("state", "")
        step.doing = "matching the login to this browser"
        pending = self._take_pending(step, state)
        authorization, provider = pending.authorization, self._provider(pending.authorization)

        step.doing, step.client_redirect = "logging you in", authorization.client_redirect.error_url
        verifier = self.platform.sealer.open_text(pending.sealed_verifier, _key(state))
        if verifier is None:
            problem = "The administrator signed everybody out while you were logging in."
            raise OauthError("invalid_request", problem)
        login = Login(provider.issuer, f"{request.origin}/callback", state, verifier, pending.nonce)
        upstream_code = await login.code(params, request.deadline)
        try:
            step.doing = "exchanging the login for tokens"
            tokens = await login.tokens(upstream_code, request.deadline)
            step.doing = f"checking your access to {provider.title}"
            account = await _admitted(step, provider, tokens, pending.nonce)
        except Unauthenticated as error:
            action = "Try again. If it keeps failing, the administrator must check how askgate "
            raise misconfigured(str(error), action + "is registered with the system.") from None

        step.doing, step.user = "saving the sign-in", account.user
        if tokens.refresh is None:
            logger.warning("no_upstream_refresh_token", family=provider.family)
        user_grant = UserGrant(self.platform, provider, account.user)
        grant = await user_grant.sign_in(account, tokens, request.deadline)
        # The user may take their time over a notice.
        warn = account.groups_overflowed
        seconds = pages.BROWSER_SECONDS if warn else CODE_SECONDS
        code = self.tokens.issue_code(authorization, user_grant.id, grant.generation, seconds)
        onward = authorization.client_redirect.url(code=code)
        response = (
            pages.notice(step, account.groups_problem, onward) if warn else pages.redirect(onward)
        )
        pages.set_cookie(response, request, _cookie_name(state), "")
        return response

    def _take_pending(self, step: SignInStep, state: str) -> _Pending:
        """A wrong browser spends the state too, or its user could be asked to pass the URL on."""
        table = self.platform.sign_ins
        stored = table.get(_key(state), _Pending)
        if stored is None or not table.delete(_key(state), stored.revision):
            problem = "This sign-in link has been used already, or is over ten minutes old."
            raise OauthError("invalid_request", problem)
        stored.value.authorization.note_in(step)
        browser = digest(pages.cookie(step.request, _cookie_name(state)))
        if not secrets.compare_digest(browser, stored.value.browser_digest):
            raise OauthError(
                "access_denied",
                "This sign-in was started in another browser. Nobody was given access.",
                "If somebody sent you the link, tell your administrator. Otherwise connect again "
                "from your AI client, and stay in one browser that allows cookies.",
                403,
            )
        return stored.value

    def _provider(self, authorization: Authorization) -> Provider:
        if provider := self.providers.get(authorization.resource.family):
            return provider
        raise OauthError("invalid_target", "This endpoint has just been turned off.")


async def _admitted(
    step: SignInStep, provider: Provider, tokens: UpstreamTokens, nonce: str
) -> Account:
    deadline = step.request.deadline
    try:
        return await provider.identify(IdentityEvidence(tokens, nonce), deadline.share(0.8))
    except (Refusal, Unauthenticated):
        step.user = next(iter(claimed_names(tokens)), None)
        # Nobody will use this session, and it holds a seat.
        await provider.log_out(tokens.access, deadline)
        raise


def _key(state: str) -> str:
    return f"state#{digest(state)}"


def _cookie_name(state: str) -> str:
    """One for each sign-in, since a client with several endpoints starts several at once."""
    return f"approval-{digest(state)[:12]}"
