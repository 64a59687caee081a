"""What a person sees who opens an endpoint's URL in a browser. It tells nothing of the tools."""

from html import escape
from urllib.parse import urlsplit

from starlette.responses import Response

from askgate.server.html import html_page
from askgate.server.lambda_http import HttpRequest
from askgate.settings import LOOPBACK_HOSTS

_PAGE = """<h1>Give this address to your AI client</h1>
<p>This is an MCP server. There is nothing to use here in a browser.</p>
<pre>{url}</pre>
<p class="note">{how}</p>
<dl>
{clients}
</dl>"""
_HOSTED_CLIENTS = """<dt>Claude</dt>
<dd>In Settings, open Connectors, choose Add custom connector and paste the address.</dd>
<dt>ChatGPT</dt>
<dd>Turn on developer mode in the settings, and create a connector with the address.</dd>"""
_LOCAL_CLIENTS = """<dt>Claude Code</dt>
<dd><pre>claude mcp add --transport http askgate {url}</pre></dd>
<dt>Cursor, in ~/.cursor/mcp.json</dt>
<dd><pre>{{"mcpServers": {{"askgate": {{"url": "{url}"}}}}}}</pre></dd>
<dt>VS Code, in .vscode/mcp.json</dt>
<dd><pre>{{"servers": {{"askgate": {{"type": "http", "url": "{url}"}}}}}}</pre></dd>"""
_OUT_OF_REACH = """<dt>Claude and ChatGPT</dt>
<dd>Their connectors call from their makers' servers, which cannot reach an address on your
machine. To use them, deploy askgate.</dd>"""
_NO_ENDPOINT = """<h1>There is no endpoint at this address</h1>
<p>A toolset's address ends in its key, as in /api/mcp/KEY or /mcp/KEY. Check the spelling, or ask
the administrator for the address.</p>"""
_SIGN_IN = "The client opens a page where you allow access and log in. There is no key to copy."
_BEARER = (
    "This server offers no sign-in. The client must send your own access token for the business "
    "system, in the header Authorization: Bearer TOKEN."
)


def is_from_a_person(request: HttpRequest) -> bool:
    """An MCP client that sends GET asks for an event stream, and must be told 405."""
    accepted = request.http.headers.get("accept", "").lower()
    wants_page = "text/html" in accepted and "text/event-stream" not in accepted
    return request.http.method == "GET" and wants_page


def connect_page(request: HttpRequest, signs_in: bool) -> Response:
    url = escape(request.typed_origin + request.path)
    local = _LOCAL_CLIENTS.format(url=url)
    on_loopback = urlsplit(request.origin).hostname in LOOPBACK_HOSTS
    clients = f"{local}\n{_OUT_OF_REACH}" if on_loopback else f"{_HOSTED_CLIENTS}\n{local}"
    how = _SIGN_IN if signs_in else _BEARER
    return html_page("How to connect", _PAGE.format(url=url, how=how, clients=clients))


def no_endpoint_page() -> Response:
    return html_page("No such endpoint", _NO_ENDPOINT, 404)
