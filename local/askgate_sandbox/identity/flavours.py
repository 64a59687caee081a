"""What differs between the sign-in services that the sandbox plays."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flavour:
    title: str
    client_id: str
    # An access token opens the system's API only if one of its scopes ends in one of these.
    api_scopes: tuple[str, ...] = ("",)
    dead_refresh_token_error: str = "invalid_grant"
    names_itself_in_redirects: bool = True
    offline_access_needs_prompt: bool = False
    userinfo_takes_api_tokens: bool = True


FLAVOURS = {
    "oidc": Flavour("Sandbox single sign-on", "askgate", offline_access_needs_prompt=True),
    "acumatica": Flavour(
        "Sandbox Acumatica",
        "6F1B7C52-0D4E-4A39-9B57-3E2A8C91D0F4@Demo",
        api_scopes=("api",),
        dead_refresh_token_error="invalid_request",
        names_itself_in_redirects=False,
    ),
    "entra": Flavour(
        "Sandbox Entra ID",
        "3c9e5a10-72bd-4f68-a1c4-58d0b6e7f923",
        api_scopes=("/.default", "/user_impersonation"),
        names_itself_in_redirects=False,
        # Entra's userinfo belongs to Microsoft Graph, which refuses a token meant for Dataverse.
        userinfo_takes_api_tokens=False,
    ),
}
