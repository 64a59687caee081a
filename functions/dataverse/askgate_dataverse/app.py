"""The function, put together."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from askgate.auth.bearer import BearerAuthenticator
from askgate.auth.dataverse_access import DataverseAccess
from askgate.auth.identity import Authenticator
from askgate.auth.scopes import Power
from askgate.auth.sign_in import SignInAuthenticator
from askgate.codes import Code
from askgate.context import Caller
from askgate.errors import Refusal
from askgate.family import Family
from askgate.server.lambda_http import LambdaHandler
from askgate.state.platform import Platform
from askgate.tools import Endpoint, Resource, Tool
from askgate_dataverse.authoring.schema.tool import APPLY_SCHEMA, SCHEMA_RESOURCE
from askgate_dataverse.authoring.workflows.tools import WORKFLOW_TOOLS
from askgate_dataverse.settings import DataverseSettings
from askgate_dataverse.system import Dataverse
from askgate_dataverse.tools.analyze import ANALYZE
from askgate_dataverse.tools.audit_history import GET_AUDIT_HISTORY
from askgate_dataverse.tools.custom_apis import LIST_CUSTOM_APIS
from askgate_dataverse.tools.diagnostics import GET_ASYNC_JOBS, GET_PLUGIN_TRACES
from askgate_dataverse.tools.glossary import LIST_GLOSSARY_TERMS
from askgate_dataverse.tools.metrics import METRICS
from askgate_dataverse.tools.query import QUERY
from askgate_dataverse.tools.search import SEARCH_RECORDS
from askgate_dataverse.tools.solutions import EXPORT_SOLUTION, LIST_SOLUTIONS
from askgate_dataverse.tools.tables import DESCRIBE_TABLE, LIST_TABLES, TABLE_RESOURCE
from askgate_dataverse.tools.who_am_i import WHO_AM_I
from askgate_dataverse.writing.deletes import DELETE_RECORD
from askgate_dataverse.writing.rows import CREATE_RECORD, UPDATE_RECORD
from askgate_dataverse.writing.tools import needing, optional_tools
from askgate_sql.workbook_tool import workbook_tool

FAMILY = "dataverse"
TOOLS: list[Tool[Dataverse, Any]] = [
    LIST_TABLES,
    DESCRIBE_TABLE,
    QUERY,
    ANALYZE,
    *METRICS.tools(),
    workbook_tool("workbook"),
    SEARCH_RECORDS,
    WHO_AM_I,
    CREATE_RECORD,
    UPDATE_RECORD,
    DELETE_RECORD,
    LIST_SOLUTIONS,
    EXPORT_SOLUTION,
    GET_PLUGIN_TRACES,
    GET_ASYNC_JOBS,
    GET_AUDIT_HISTORY,
    LIST_CUSTOM_APIS,
    LIST_GLOSSARY_TERMS,
    APPLY_SCHEMA,
    *WORKFLOW_TOOLS,
]
RESOURCES: list[Resource[Dataverse]] = [
    TABLE_RESOURCE,
    SCHEMA_RESOURCE,
]
_INSTRUCTIONS = (
    "Answers come from Dataverse, with the signed-in user's privileges. Find a table with "
    "list_tables and read its columns with describe_table before you query or change it. Tell the "
    "user when a result has more records or warnings. An error never means that there are none."
)


def create_handler(environ: Mapping[str, str]) -> LambdaHandler:
    settings = DataverseSettings.read(environ)
    platform = Platform(settings)
    system = Dataverse(settings)
    tools = [*(needing(Power.WRITE, tool) for tool in TOOLS), *optional_tools(settings)]
    if settings.dataverse_read_only:
        tools = list(map(_without_writes, tools))
    terms = {"sql_tool": ANALYZE.name, "list_tool": LIST_TABLES.name}
    endpoint = Endpoint("askgate-dataverse", _INSTRUCTIONS, tools, RESOURCES, terms=terms)
    endpoints = {"/dataverse/mcp": endpoint}
    return Family(FAMILY, platform, system, _authenticator(system, platform), endpoints).handler()


def create_worker(environ: Mapping[str, str]) -> Callable[[Mapping[str, str], Any], None]:
    from askgate_dataverse.tables.source import DataverseCatalogue
    from askgate_sql.scans.worker import ScanWorker

    settings = DataverseSettings.read(environ)
    platform, system = Platform(settings), Dataverse(settings)
    return ScanWorker(
        FAMILY, settings.dataverse_url, platform, system, DataverseCatalogue
    ).handler()


def _without_writes(tool: Tool[Dataverse, Any]) -> Tool[Dataverse, Any]:
    def refuse(caller: Caller) -> Refusal:
        return Refusal(
            Code.READ_ONLY,
            f"This server is read-only, and {tool.name} can write.",
            "Tell the user. Only the administrator can turn off DATAVERSE_READ_ONLY.",
        )

    return tool if tool.hints.read_only else replace(tool, guard=refuse)


def _authenticator(system: Dataverse, platform: Platform) -> Authenticator:
    url = system.settings.dataverse_url
    if system.settings.dataverse_auth == "oauth":
        return SignInAuthenticator(platform, FAMILY, url)
    return BearerAuthenticator(platform.cache, url, DataverseAccess(system.upstream, url).identify)
