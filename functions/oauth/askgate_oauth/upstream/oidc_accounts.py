"""Who signed in at an OpenID Connect issuer, and which groups they are in."""

from dataclasses import dataclass
from typing import Any

import jwt

from askgate.deadline import Deadline
from askgate.errors import Refusal, Unauthenticated
from askgate.telemetry.logs import logger
from askgate_oauth.steps import misconfigured
from askgate_oauth.upstream.accounts import Account, IdentityEvidence, aliases_in
from askgate_oauth.upstream.issuer import Issuer
from askgate_oauth.upstream.issuer_kinds import Quirks

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_ALGORITHMS.append("EdDSA")
_CLOCK_SKEW_SECONDS = 60

_Claims = dict[str, Any]


@dataclass(frozen=True)
class OidcAccounts:
    """The lookup of a user and their groups at an OpenID Connect issuer."""

    issuer: Issuer
    groups_claim: str
    quirks: Quirks

    async def identify(self, evidence: IdentityEvidence, deadline: Deadline) -> Account:
        signed = await self._id_token_claims(evidence, deadline)
        userinfo = await self._userinfo(evidence.tokens.access, deadline)
        claims = signed | userinfo
        if not isinstance(claims.get("sub"), str):
            raise Unauthenticated("The issuer no longer says whose sign-in this is.")
        if signed and signed["sub"] != claims["sub"]:
            raise _untrusted("it names another user than userinfo does")
        from_id_token = self.groups_claim not in userinfo and self.groups_claim in signed
        if evidence.needs_id_token and not signed and self.groups_claim not in userinfo:
            # Keeping the old groups would keep rights that may have been taken away.
            raise Unauthenticated("The issuer sent no new ID token to read the groups from.")
        overflowed = self._overflowed(claims)
        problem = self._groups_problem(claims, overflowed)
        # A user in no group may have no claim either, so that is not repeated at each refresh.
        if overflowed or (problem and evidence.nonce):
            reason = "overflowed" if overflowed else "missing"
            logger.warning("groups_claim", user=claims["sub"], outcome=reason, problem=problem)
        return Account(
            user=claims["sub"],
            aliases=aliases_in(claims),
            groups=_texts(claims.get(self.groups_claim)),
            groups_from_id_token=from_id_token,
            groups_problem=problem,
            groups_overflowed=overflowed,
        )

    def _overflowed(self, claims: _Claims) -> bool:
        """Entra ID then names a place to fetch the claim from, or only says that there is one."""
        elsewhere = claims.get("_claim_names")
        return self.groups_claim not in claims and (
            (isinstance(elsewhere, dict) and self.groups_claim in elsewhere)
            or (self.groups_claim == "groups" and "hasgroups" in claims)
        )

    def _groups_problem(self, claims: _Claims, overflowed: bool) -> str:
        if overflowed:
            return (
                f"The issuer left out the claim {self.groups_claim}, because the user is in too "
                "many groups (over 200 in Entra ID). The administrator must have it send only the "
                "groups that are assigned to the application, or use app roles."
            )
        if self.groups_claim in claims:
            return ""
        return (
            f"The issuer sent no claim {self.groups_claim}, so the user is in no group. If they "
            f"should be, this is for the administrator: {self.quirks.groups_advice}"
        )

    async def _userinfo(self, access_token: str, deadline: Deadline) -> _Claims:
        url = (await self.issuer.endpoints(deadline)).userinfo_endpoint
        if url is None:
            return {}
        reply = await self.issuer.get(url, deadline, access_token)
        # Some issuers refuse, at userinfo, a token that was made for an API.
        return {} if reply.status in (401, 403) else reply.decoded(_Claims)

    async def _id_token_claims(self, evidence: IdentityEvidence, deadline: Deadline) -> _Claims:
        id_token = evidence.tokens.id_token
        if id_token is None:
            if evidence.nonce:
                raise _untrusted("none was sent")
            return {}
        endpoints = await self.issuer.endpoints(deadline)
        if endpoints.jwks_uri is None:
            raise _untrusted("the issuer publishes no keys")
        # Read each time: it is rare, and a key that was rotated then needs no special case.
        keys = (await self.issuer.get(endpoints.jwks_uri, deadline)).decoded(_Claims)
        try:
            claims = jwt.decode(
                id_token,
                _signing_key(jwt.PyJWKSet.from_dict(keys), id_token).key,
                _ALGORITHMS,
                audience=self.issuer.client_id,
                issuer=[endpoints.issuer, *self.quirks.other_issuer_names],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWTError, KeyError, TypeError) as error:
            if isinstance(error, jwt.ExpiredSignatureError) and not evidence.nonce:
                return {}
            raise _untrusted(str(error)[:200]) from None
        if evidence.nonce and claims.get("nonce") != evidence.nonce:
            raise _untrusted("it belongs to another sign-in")
        return claims


def _signing_key(keys: jwt.PyJWKSet, id_token: str) -> jwt.PyJWK:
    key_id = jwt.get_unverified_header(id_token).get("kid")
    return keys[key_id] if key_id else keys.keys[0]


def _texts(claim: object) -> tuple[str, ...]:
    """Some issuers send a list of one as a bare string."""
    values = claim if isinstance(claim, list) else [claim]
    return tuple(str(value) for value in values if isinstance(value, str | int))


def _untrusted(reason: str) -> Refusal:
    return misconfigured(
        f"The issuer's ID token cannot be used: {reason}.",
        "The administrator must check QUERIES_OIDC_ISSUER and QUERIES_CLIENT_ID.",
    )
