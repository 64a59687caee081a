"""A sign-in through the real oauth handler, by a client and a browser that show every step."""

import base64
import hashlib
import ssl

import httpx

from askgate_cli.demo.browser import press

REDIRECT_URI = "http://127.0.0.1:4567/back"
VERIFIER = "v" * 64
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]

# The sandbox speaks plain HTTP, and loading the trusted certificates is slow.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class OauthClient:
    """`http` reaches the oauth function, and holds the browser's cookies.

    Each step runs those before it. A parameter given as None is left out.
    """

    def __init__(self, http, path="/mcp", client_id=None, **metadata):
        self.http = http
        self.resource = str(http.base_url.join(path))
        self.credentials = {"client_id": client_id} if client_id else self._register(metadata)

    def _register(self, metadata):
        usual = {
            "client_name": "Test client",
            "redirect_uris": [REDIRECT_URI],
            "token_endpoint_auth_method": "none",
        }
        response = self.http.post("/register", json=usual | metadata)
        assert response.status_code == 201, response.text
        return {key: response.json().get(key) for key in ("client_id", "client_secret")}

    def authorize(self, **params):
        """The consent page."""
        usual = {
            "response_type": "code",
            "client_id": self.credentials["client_id"],
            "redirect_uri": REDIRECT_URI,
            "state": "the state",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": self.resource,
        }
        return self.http.get("/authorize", params=_given(usual | params))

    def approve(self, **params):
        """The link to the upstream's login page."""
        response = press(self.http, self.authorize(**params), "allow")
        assert response.status_code == 303, response.text
        return response.headers["location"]

    def callback(self, login, **params):
        """What the browser gets on its return from the login page."""
        return self.http.get(log_in_upstream(self.approve(**params), login))

    def code(self, login, **params):
        return answer_in(self.callback(login, **params))["code"]

    def redeem(self, code, **params):
        usual = {"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT_URI}
        return self.post("/token", grant_type="authorization_code", **usual | params)

    def sign_in(self, login, **params):
        """The token response."""
        return granted(self.redeem(self.code(login, **params)))

    def refresh(self, tokens, **params):
        refresh_token = tokens["refresh_token"]
        return self.post(
            "/token", grant_type="refresh_token", refresh_token=refresh_token, **params
        )

    def post(self, path, **form):
        return self.http.post(path, data=_given(self.credentials | form))


def access_token(oauth, path, login):
    """`oauth` is `stack.start("OauthFunction", ...).http()`, and `path` an MCP endpoint's."""
    return OauthClient(oauth, path).sign_in(login)["access_token"]


def log_in_upstream(link, login):
    """The URL to which the sandbox's login page sends the browser."""
    with httpx.Client(trust_env=False, verify=_NO_CERTIFICATES) as browser:
        return press(browser, browser.get(link), login).headers["location"]


def answer_in(redirect):
    assert redirect.status_code == 303, redirect.text
    return dict(httpx.URL(redirect.headers["location"]).params)


def granted(response):
    assert response.status_code == 200, response.text
    return response.json()


def _given(params):
    return {name: value for name, value in params.items() if value is not None}
