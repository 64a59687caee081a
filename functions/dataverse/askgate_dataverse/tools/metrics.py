"""Metrics on Dataverse: the operator's, and those for Dynamics 365 Sales where it is installed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from askgate import clock
from askgate.tables.source import Catalogue
from askgate_dataverse.api.metadata import find_table
from askgate_dataverse.api.user_settings import user_time_zone
from askgate_dataverse.api.web_api import WebApi, together
from askgate_dataverse.system import Call
from askgate_sql.metrics.files import operator_files, shipped_file
from askgate_sql.metrics.tools import Metrics

if TYPE_CHECKING:
    from askgate_sql.metrics.model import Model

SALES_TABLES = ("opportunity", "incident")
_REMEMBERED_SECONDS = 600
# A client waits for the list of tools before it shows anything.
_SHARE_OF_TIME = 0.2


async def open_catalogue(context: Call) -> tuple[Catalogue, str | None]:
    """With the caller's own time zone, if it is known."""
    from askgate_dataverse.tables.source import DataverseCatalogue

    catalogue = DataverseCatalogue(context, await user_time_zone(WebApi(context)))
    return catalogue, catalogue.user_zone.key if catalogue.user_zone else None


async def metrics_of_table(context: Call, table: str) -> dict[str, Any]:
    """The keys that its description gains. Most tables have none, and need no model loaded."""
    if table not in SALES_TABLES and not operator_files(context.platform.settings.toolsets_dir):
        return {}
    return await METRICS.teacher(context).metrics_of({"table": table})


async def _not_installed(context: Call, model: "Model") -> list[str]:
    shipped = {name: str(d.source) for name, d in model.datasets.items() if d.where.is_shipped}
    tables = sorted(set(shipped.values()))
    found = await together(*(_exists(context, table) for table in tables))
    return [name for name, table in shipped.items() if not found[tables.index(table)]]


async def _exists(context: Call, table: str) -> bool:
    """The same for every user, since a table's definition needs no right to its rows."""
    known = context.system.existing_tables
    if table not in known or clock.now() > known[table][1]:
        api = WebApi(context).within(_SHARE_OF_TIME)
        exists = await find_table(api, table, "LogicalName") is not None
        known[table] = exists, clock.now() + _REMEMBERED_SECONDS
    return known[table][0]


SALES_MODEL = shipped_file(Path(__file__).with_name("sales.yaml"))
METRICS = Metrics("dataverse", "", open_catalogue, [SALES_MODEL], _not_installed)
