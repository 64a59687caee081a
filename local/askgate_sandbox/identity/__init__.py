"""The sign-in service of a simulated system: OAuth 2 with OpenID Connect."""

from askgate_sandbox.identity.provider import IdentityProvider

__all__ = ["IdentityProvider"]
