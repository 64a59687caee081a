"""Makes every container read the registry and $metadata anew."""

import re

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.results import Result
from askgate.tools import Hints, Tool
from askgate_acumatica.inquiries.registry.storage import RegistryStorage
from askgate_acumatica.system import AcumaticaContext

# MCP4Acumatica's targets. Descriptions depend on both caches, so each target clears both.
_TARGET = re.compile(r"gi|schemas|(gi_)?schema:.+", re.IGNORECASE)


class ClearArguments(Arguments):
    """The arguments of clearing the cache."""

    target: str = Field(default="gi", max_length=250, description="Leave this out.")


async def clear_cache(context: AcumaticaContext, arguments: ClearArguments) -> Result:
    if not _TARGET.fullmatch(arguments.target.strip()):
        raise invalid_arguments("target must be gi, schemas, schema:NAME or gi_schema:NAME.")
    # The rebuild is not counted, so asking for it must be.
    context.system.rate_limit.spend(context.caller.user)
    context.system.cache(RegistryStorage).mark_stale()
    context.drop_kept_rows()
    return {
        "cleared": ["gi_registry", "gi_metadata", "kept_rows"],
        "note": "The next call reads them anew. An active gate stays active.",
    }


CLEAR_CACHE = Tool(
    name="acumatica_clear_cache",
    description="Read the list of exposed inquiries and their columns anew, and drop this "
    "user's kept rows. Use it after an inquiry was tagged or edited in Acumatica. It "
    "changes no business data.",
    hints=Hints(idempotent=True),
    arguments=ClearArguments,
    run=clear_cache,
)
