"""The one upstream grant of each user and system, and its renewal under a lease."""

import random
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from askgate import clock
from askgate.auth.records import GRANT_PREFIX, Grant, grant_id
from askgate.deadline import Deadline
from askgate.errors import Forbidden, StateUnavailable, Unauthenticated
from askgate.state.lease import Lease
from askgate.state.platform import Platform
from askgate.state.store import Stored
from askgate_oauth.steps import OauthError, invalid_grant
from askgate_oauth.upstream.accounts import Account, IdentityEvidence
from askgate_oauth.upstream.issuer import UpstreamTokens
from askgate_oauth.upstream.providers import Provider

IDLE_SECONDS = 30 * 24 * 3600
GRACE_SECONDS = 30
# A holder stops before its lease ends, and the lease ends before a waiter's request does.
LEASE_SECONDS = 19
_WORK_SECONDS = 16
# With less time than this, the reply to a refresh could be lost, and the only good token with it.
_LEAST_WORK_SECONDS = 3
_LONGEST_PAUSE_SECONDS = 1.0


@dataclass(frozen=True)
class UserGrant:
    """The grant item of one user at one provider, whether or not it exists yet."""

    platform: Platform
    provider: Provider
    user: str

    @property
    def id(self) -> str:
        return grant_id(self.provider.family, self.provider.upstream, self.user)

    @property
    def _key(self) -> str:
        return GRANT_PREFIX + self.id

    async def sign_in(self, account: Account, tokens: UpstreamTokens, deadline: Deadline) -> Grant:
        """Swap the tokens in place, so that the user's other clients go on with the new ones."""
        table = self.platform.sign_ins
        while deadline.remaining:
            old = table.get(self._key, Grant)
            old_tokens = old and self._tokens(old.value)
            blank = Grant(
                family=self.provider.family,
                user=self.user,
                generation=old.value.generation if old and old_tokens else secrets.token_hex(16),
                sealed_access_token=b"",
                upstream_expires_at=0,
            )
            grant = _checked(self._holding(blank, tokens), account)
            if table.replace(self._key, grant, IDLE_SECONDS, old.revision if old else None):
                if old_tokens and old_tokens.access != tokens.access:
                    await self.provider.log_out(old_tokens.access, deadline)
                return grant
        raise still_renewing()

    async def renew(self, seen: Grant, deadline: Deadline) -> Grant:
        """Return the grant once it has been renewed since `seen`, by this process or another.

        Raises Unauthenticated or Forbidden if it has ended. Any other failure leaves it standing.
        """
        table, lease_key, pause = self.platform.sign_ins, f"lease#{self.id}", 0.05
        while deadline.remaining > _LEAST_WORK_SECONDS:
            lease = Lease.take(table, lease_key, LEASE_SECONDS)
            work = Deadline.after(min(_WORK_SECONDS, deadline.remaining))
            try:
                stored = table.get(self._key, Grant)
                if stored is None or stored.value.generation != seen.generation:
                    raise Unauthenticated("This sign-in has ended.")
                if stored.value.checked_at != seen.checked_at:
                    return stored.value
                if lease and (renewed := await self._renew(stored, work)):
                    return renewed
            finally:
                if lease:
                    lease.release()
            await clock.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        raise still_renewing()

    async def _renew(self, stored: Stored[Grant], deadline: Deadline) -> Grant | None:
        """None means that a sign-in or a revocation changed the grant meanwhile."""
        tokens = self._tokens(stored.value)
        try:
            if tokens is None:
                raise Unauthenticated("The stack's encryption key has changed.")
            if tokens.refresh is None:
                return await self._check(stored, tokens, deadline)
            if _just_refreshed(stored.value):
                with suppress(Unauthenticated):
                    return await self._check(stored, tokens, deadline)
            asked = {"grant_type": "refresh_token", "refresh_token": tokens.refresh}
            tokens = await self.provider.issuer.tokens(asked, deadline)
            # Saved before anything else can fail, since the old refresh token is now spent.
            refreshed = replace(self._holding(stored.value, tokens), refreshed_at=clock.now())
            if not (saved := await self._save_insisting(refreshed, stored, deadline)):
                await self.provider.log_out(tokens.access, deadline)
                return None
            stored = saved
            return await self._check(stored, tokens, deadline)
        except (Unauthenticated, Forbidden):
            if not self.platform.sign_ins.delete(self._key, stored.revision):
                return None
            await self.provider.log_out(tokens.access if tokens else None, deadline)
            raise

    async def _check(
        self, stored: Stored[Grant], tokens: UpstreamTokens, deadline: Deadline
    ) -> Grant | None:
        evidence = IdentityEvidence(tokens, needs_id_token=stored.value.groups_from_id_token)
        account = await self.provider.identify(evidence, deadline)
        if account.user != self.user:
            raise Unauthenticated("This sign-in now belongs to a user of another name.")
        saved = self._save(_checked(stored.value, account), stored)
        return saved.value if saved else None

    def _save(self, grant: Grant, over: Stored[Grant]) -> Stored[Grant] | None:
        revision = self.platform.sign_ins.replace(self._key, grant, IDLE_SECONDS, over.revision)
        return Stored(grant, revision) if revision else None

    async def _save_insisting(
        self, grant: Grant, over: Stored[Grant], deadline: Deadline
    ) -> Stored[Grant] | None:
        """For a grant that holds the only copy of the next refresh token."""
        while True:
            try:
                # An earlier try may have been written, and only its reply lost.
                stored = self._save(grant, over) or self.platform.sign_ins.get(self._key, Grant)
            except StateUnavailable:
                if deadline.remaining < _LEAST_WORK_SECONDS:
                    raise
                await clock.sleep(_LONGEST_PAUSE_SECONDS)
            else:
                return stored if stored and stored.value == grant else None

    def _holding(self, grant: Grant, tokens: UpstreamTokens) -> Grant:
        def sealed(token: str | None) -> bytes | None:
            return self.platform.sealer.seal(token.encode(), self._key) if token else None

        return replace(
            grant,
            sealed_access_token=sealed(tokens.access) or b"",
            sealed_refresh_token=sealed(tokens.refresh),
            sealed_id_token=sealed(tokens.id_token),
            upstream_expires_at=tokens.expires_at,
        )

    def _tokens(self, grant: Grant) -> UpstreamTokens | None:
        access, refresh, id_token = (
            self.platform.sealer.open_text(sealed, self._key)
            for sealed in (
                grant.sealed_access_token,
                grant.sealed_refresh_token,
                grant.sealed_id_token,
            )
        )
        if access is None:
            return None
        return UpstreamTokens(access, refresh, id_token, grant.upstream_expires_at)


async def renewed(
    platform: Platform, providers: Mapping[str, Provider], id: str, seen: Grant, deadline: Deadline
) -> Grant:
    """Renew the grant that has this id. `invalid_grant` means that the user must sign in again."""
    provider = providers.get(seen.family)
    user_grant = provider and UserGrant(platform, provider, seen.user)
    if not user_grant or user_grant.id != id:
        raise invalid_grant("This sign-in was for a system that is no longer served.")
    try:
        return await user_grant.renew(seen, deadline)
    except (Unauthenticated, Forbidden) as ended:
        raise invalid_grant(str(ended)) from None


def _checked(grant: Grant, account: Account) -> Grant:
    return replace(
        grant,
        aliases=account.aliases or grant.aliases,
        groups=account.groups,
        groups_from_id_token=account.groups_from_id_token,
        groups_problem=account.groups_problem,
        checked_at=clock.now(),
    )


def _just_refreshed(grant: Grant) -> bool:
    """Whether to let the stragglers of a race share its upstream token."""
    now = clock.now()
    return now - grant.refreshed_at < min(GRACE_SECONDS, grant.upstream_expires_at - now)


def still_renewing() -> OauthError:
    problem = "Another request is still renewing this sign-in. Try again shortly."
    return OauthError("temporarily_unavailable", problem, status=503)
