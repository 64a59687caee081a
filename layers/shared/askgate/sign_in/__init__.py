"""What the oauth function writes about a sign-in, and how a tool family reads it."""

from askgate.sign_in.authenticator import SignInAuthenticator

__all__ = ["SignInAuthenticator"]
