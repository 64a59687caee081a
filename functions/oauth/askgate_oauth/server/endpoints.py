"""Which MCP endpoints the stack has, for a person who was given a wrong address."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

from starlette.responses import Response

from askgate.auth.audiences import Audience
from askgate.server.connect_page import is_from_a_person
from askgate.server.html import html_page
from askgate.server.lambda_http import HttpRequest, http_error
from askgate_oauth.settings import OauthSettings
from askgate_oauth.steps import OauthError

_HOME = """<h1>Give your AI client one of these addresses</h1>
<p>This is an MCP server. Open an address in the browser to see how to connect to it.</p>
<dl>{addresses}</dl>"""
_ADDRESS = "<dt>{title}</dt><dd><pre>{url}</pre></dd>"


@dataclass(frozen=True)
class Endpoints:
    """It tells no toolset's key to somebody who has not typed it."""

    settings: OauthSettings

    def home(self, request: HttpRequest) -> Response:
        settings = self.settings
        families = [
            (settings.acumatica_url, "Acumatica", Audience("acumatica")),
            (settings.dataverse_url, "Dataverse", Audience("dataverse")),
            (
                settings.queries_oidc_issuer,
                "Saved queries. Ask the administrator for the KEY.",
                Audience("queries", "KEY"),
            ),
        ]
        urls = {title: request.typed_origin + at.path for is_on, title, at in families if is_on}
        if not is_from_a_person(request):
            problem = f"There is no MCP endpoint at this path. Use {' or '.join(urls.values())}."
            return http_error(404, "not_found", problem)
        addresses = (_ADDRESS.format(title=title, url=escape(url)) for title, url in urls.items())
        return html_page("How to connect", _HOME.format(addresses="".join(addresses)))

    def require(self, resource: Audience) -> None:
        """Otherwise the user would log in, and their client would then show a bare 404."""
        if resource.toolset and resource.path not in self._toolset_paths:
            raise OauthError(
                "invalid_target",
                f"There is no toolset at {resource.path}.",
                "Check the server URL in your AI client, and its letter case. A toolset on "
                "Acumatica is at /mcp/KEY, and any other at /api/mcp/KEY.",
                404,
            )

    @cached_property
    def _toolset_paths(self) -> set[str]:
        # A refresh, which is most of this function's work, needs no toolsets.
        from askgate.toolsets.folder import configured_folder
        from askgate.toolsets.library import Library

        return {toolset.path for toolset in Library(configured_folder(self.settings)).toolsets}
