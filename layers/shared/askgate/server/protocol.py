"""An endpoint as the MCP SDK's low-level server."""

from dataclasses import dataclass
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import is_version_at_least

from askgate import __version__, exactjson
from askgate.arguments import invalid_arguments
from askgate.codes import Cause, Code, cause_of
from askgate.context import Context, UserAnswer
from askgate.errors import NeedsAnswer, Refusal, Unauthenticated
from askgate.results import render_refusal
from askgate.server.calls import call_tool, read_resource
from askgate.tools import Endpoint, Prompt, Tool, View

EXCHANGE = "askgate.exchange"
_APPS_EXTENSION = "io.modelcontextprotocol/ui"
# Hosts differ in what they do if a view does not say.
_VIEW_META = {"ui": {"prefersBorder": True}}
_FIRST_STATELESS = "2026-07-28"
# The stateless revisions retired this number, so the SDK has no name for it.
_RESOURCE_NOT_FOUND = -32002
_NO_SUCH_RESOURCE = (Code.UNKNOWN_RESOURCE, Code.UNKNOWN_TABLE, Code.UNKNOWN_PUBLISHER)
_QUESTION = "confirm"
_LONGEST_PROMPT_ARGUMENT = 200

_Request = ServerRequestContext[Any, Any]


@dataclass
class Exchange:
    """Travels in the ASGI scope, because a handler of the SDK cannot answer 401 itself."""

    context: Context[Any]
    signed_out: Unauthenticated | None = None


def build_server(endpoint: Endpoint[Any]) -> Server[Any]:
    handlers = _Handlers(endpoint)
    resources = bool(endpoint.resources or endpoint.views)
    server: Server[Any] = Server(
        endpoint.name,
        version=__version__,
        instructions=endpoint.instructions,
        # No argument is mirrored in a header. Without this, each call would list the tools.
        get_tool_input_schema=lambda name: None,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources if resources else None,
        on_list_resource_templates=handlers.list_resource_templates if resources else None,
        on_read_resource=handlers.read_resource if resources else None,
        on_list_prompts=handlers.list_prompts if endpoint.prompts else None,
        on_get_prompt=handlers.get_prompt if endpoint.prompts else None,
    )
    if endpoint.views:
        server.extensions[_APPS_EXTENSION] = {"mimeTypes": [View.mime_type]}
    return server


def _published(tool: Tool[Any, Any]) -> types.Tool:
    hints = tool.hints
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.arguments.input_schema(),
        # ChatGPT wants the first three stated on every tool, whatever MCP's defaults are.
        annotations=types.ToolAnnotations(
            read_only_hint=hints.read_only,
            destructive_hint=hints.destructive,
            open_world_hint=False,
            # MCP gives it a meaning only for a tool that writes, and takes it as false if absent.
            idempotent_hint=(hints.idempotent and not hints.read_only) or None,
        ),
        _meta=_naming(tool.view) if tool.view else None,
    )


def _naming(view: View) -> dict[str, Any]:
    """Some hosts read only the flat key."""
    return {"ui": {"resourceUri": view.uri}, "ui/resourceUri": view.uri}


@dataclass(frozen=True)
class _Handlers:
    endpoint: Endpoint[Any]

    async def list_tools(self, request: _Request, params: object) -> types.ListToolsResult:
        exchange = _exchange(request)
        try:
            tools = [
                tool
                for tool in self.endpoint.tools_for(exchange.context.caller)
                if tool.is_offered is None or await tool.is_offered(exchange.context)
            ]
        except Unauthenticated as error:
            raise _sign_out(exchange, error) from None
        return types.ListToolsResult(tools=[_published(tool) for tool in tools])

    async def call_tool(
        self, request: _Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        exchange = _exchange(request)
        context = exchange.context
        context.user_answer = _user_answer(request, params)
        try:
            result = await call_tool(context, self.endpoint, params.name, await _arguments(request))
        except Refusal as refusal:
            text = render_refusal(refusal, context.platform.settings.max_result_chars)
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        except Unauthenticated as error:
            raise _sign_out(exchange, error) from None
        if isinstance(result, NeedsAnswer):
            return _asking(result)
        return types.CallToolResult(content=[types.TextContent(text=result.text)])

    async def list_resources(self, request: _Request, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    name=view.name,
                    uri=view.uri,
                    description=view.description,
                    mime_type=view.mime_type,
                    _meta=_VIEW_META,
                )
                for view in self.endpoint.views
            ]
        )

    async def list_resource_templates(
        self, request: _Request, params: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    name=resource.name,
                    uri_template=resource.uri_template,
                    description=resource.description,
                    mime_type=resource.mime_type,
                )
                for resource in self.endpoint.resources
            ]
        )

    async def read_resource(
        self, request: _Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        exchange = _exchange(request)
        try:
            mime_type, text = await read_resource(exchange.context, self.endpoint, params.uri)
        except Refusal as refusal:
            data = {**refusal.body(), "uri": params.uri}
            raise MCPError(_resource_error(request, refusal), refusal.problem, data) from None
        except Unauthenticated as error:
            raise _sign_out(exchange, error) from None
        meta = _VIEW_META if self.endpoint.view_at(params.uri) else None
        contents = types.TextResourceContents(
            uri=params.uri, mime_type=mime_type, text=text, _meta=meta
        )
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, request: _Request, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=list(map(_listed, self._prompts(request).values())))

    async def get_prompt(
        self, request: _Request, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if (prompt := self._prompts(request).get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, "There is no prompt of this name.")
        given = {name: " ".join(text.split()) for name, text in (params.arguments or {}).items()}
        if given.keys() - prompt.arguments.keys():
            raise MCPError(types.INVALID_PARAMS, f"It takes only {', '.join(prompt.arguments)}.")
        if any(len(text) > _LONGEST_PROMPT_ARGUMENT for text in given.values()):
            problem = f"An argument may have {_LONGEST_PROMPT_ARGUMENT} characters at most."
            raise MCPError(types.INVALID_PARAMS, problem)
        values = {name: given.get(name) or words for name, (_, words) in prompt.arguments.items()}
        content = types.TextContent(text=prompt.text.format_map(values))
        message = types.PromptMessage(role="user", content=content)
        return types.GetPromptResult(description=prompt.description, messages=[message])

    def _prompts(self, request: _Request) -> dict[str, Prompt]:
        caller = _exchange(request).context.caller
        return {each.name: each for each in self.endpoint.prompts if each.guard(caller) is None}


def _listed(prompt: Prompt) -> types.Prompt:
    arguments = [
        types.PromptArgument(name=name, description=description, required=False)
        for name, (description, _) in prompt.arguments.items()
    ]
    return types.Prompt(
        name=prompt.name, title=prompt.title, description=prompt.description, arguments=arguments
    )


def _exchange(request: _Request) -> Exchange:
    assert request.request is not None
    exchange: Exchange = request.request.scope[EXCHANGE]
    return exchange


async def _arguments(request: _Request) -> dict[str, Any]:
    """The SDK has read the numbers as floats, so the arguments are read again, exactly."""
    assert request.request is not None
    try:
        message = exactjson.loads_input(await request.request.body())
    except ValueError as error:
        raise invalid_arguments(f"The arguments cannot be read: {error}.") from None
    return message["params"].get("arguments") or {}


def _resource_error(request: _Request, refusal: Refusal) -> int:
    if cause_of(refusal.code) in (Cause.UPSTREAM, Cause.ASKGATE):
        return types.INTERNAL_ERROR
    if refusal.code in _NO_SUCH_RESOURCE and not _is_stateless(request):
        return _RESOURCE_NOT_FOUND
    return types.INVALID_PARAMS


def _is_stateless(request: _Request) -> bool:
    return is_version_at_least(request.protocol_version, _FIRST_STATELESS)


def _user_answer(request: _Request, params: types.CallToolRequestParams) -> UserAnswer | None:
    capabilities = request.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A capability that names no mode means forms.
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    # Earlier revisions ask over an open connection, which a stateless server does not have.
    if not (has_forms and _is_stateless(request)):
        return None
    answer = (params.input_responses or {}).get(_QUESTION)
    if isinstance(answer, types.ElicitResult):
        return UserAnswer(params.request_state, answer.action)
    return UserAnswer()


def _asking(needed: NeedsAnswer) -> types.InputRequiredResult:
    """A form without fields, so that the client's own buttons are the yes and the no."""
    form = types.ElicitRequestFormParams(
        message=needed.question, requested_schema={"type": "object", "properties": {}}
    )
    return types.InputRequiredResult(
        input_requests={_QUESTION: types.ElicitRequest(params=form)},
        request_state=needed.question_id,
    )


def _sign_out(exchange: Exchange, error: Unauthenticated) -> MCPError:
    exchange.signed_out = error
    return MCPError(types.INVALID_REQUEST, str(error))
