"""A stand-in for the person at the browser, who allows access and picks a sandbox user."""

import asyncio
from html.parser import HTMLParser

import httpx
from mcp.client.oauth import BrowserAuth, UserAuth


class _Form(HTMLParser):
    """The one form on a page: where it goes, its hidden fields and its buttons."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.action = ""
        self.fields: dict[str, str] = {}
        self.buttons: dict[str, str] = {}
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.action = given.get("action", "")
        elif tag == "input":
            self.fields[given["name"]] = given["value"]
        elif tag == "button":
            self.buttons[given["value"]] = given["name"]


def press(browser: httpx.Client, page: httpx.Response, button: str) -> httpx.Response:
    """Send the page's form with the button that has this value."""
    form = _Form(page.text)
    if button not in form.buttons:
        raise LookupError(f"{page.url.path} (HTTP {page.status_code}) has no button {button}.")
    data = {**form.fields, form.buttons[button]: button}
    return browser.post(page.url.join(form.action), data=data)


def click_through(url: str, login: str) -> None:
    """Go from a client's sign-in link back to that client, all on loopback."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        login_page = press(browser, browser.get(url), "allow")
        press(browser, login_page, login).raise_for_status()


def signed_in(url: str, login: str) -> UserAuth:
    """The `auth` of an official client that signs in as `login` when the server asks."""

    async def open_url(link: str) -> None:
        await asyncio.to_thread(click_through, link, login)

    return BrowserAuth("askgate demo", open_url=open_url).for_server(url)
