"""What a provider is asked, and what it answers, about who holds some upstream tokens."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import jwt

from askgate.deadline import Deadline
from askgate_oauth.issuer import UpstreamTokens


@dataclass(frozen=True)
class Evidence:
    """`nonce` is set at a sign-in. `needs_id_token` is set if the last groups came from one."""

    tokens: UpstreamTokens
    nonce: str | None = None
    needs_id_token: bool = False


@dataclass(frozen=True)
class Account:
    user: str
    aliases: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    groups_from_id_token: bool = False


# Raises Forbidden if the user may not enter, and Unauthenticated if the tokens are dead.
Identify = Callable[[Evidence, Deadline], Awaitable[Account]]


def by_access_token(whose: Callable[[str, Deadline], Awaitable[str]]) -> Identify:
    """For a system whose own API says who is calling."""

    async def identify(evidence: Evidence, deadline: Deadline) -> Account:
        claims = {}
        # Unverified, since an alias only helps an operator to find the grant and end it.
        with suppress(jwt.PyJWTError):
            claims = jwt.decode(evidence.tokens.id_token or "", options={"verify_signature": False})
        return Account(await whose(evidence.tokens.access, deadline), aliases_in(claims))

    return identify


def aliases_in(claims: Mapping[str, object]) -> tuple[str, ...]:
    names = (claims.get(claim) for claim in ("email", "preferred_username"))
    return tuple(name for name in names if name and isinstance(name, str))
