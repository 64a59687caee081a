"""The model's menu of inquiries."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from askgate import clock
from askgate.arguments import Arguments
from askgate.paging import Page
from askgate.results import Result
from askgate.tools import READ_ONLY, Tool
from askgate_acumatica.inquiries.catalogue import open_catalogue
from askgate_acumatica.inquiries.inquiry import is_addressable, metadata_is_stale, why_unrunnable
from askgate_acumatica.inquiries.registry.model import Listing, Registry
from askgate_acumatica.inquiries.schema.metadata import Declaration, Metadata
from askgate_acumatica.system import AcumaticaContext
from askgate_acumatica.tools.title_search import match

_MAX_UNAVAILABLE_SHOWN = 10


class ListArguments(Arguments):
    """The arguments of listing the inquiries."""

    title_filter: str = Field(
        default="", max_length=200, description="Words in the title, description or column names."
    )
    top_n: int = Field(default=200, ge=1, description="The most inquiries to list.")


async def list_inquiries(context: AcumaticaContext, arguments: ListArguments) -> Result:
    catalogue = await open_catalogue(context)
    registry, company = catalogue.gate.registry, _company_facts(context)
    if registry is None:
        return {
            "results": [],
            "gateInactive": True,
            "note": "Nothing is listed until the administrator tags inquiries Exposed to MCP and "
            "lets this user read the feeds. An inquiry can still be run by its exact name.",
            **company,
        }
    titles = sorted(catalogue.gate.exposed(), key=str.casefold)
    if not titles:
        return Page([], facts={"note": "No inquiry is exposed.", **company})

    expected = list(filter(is_addressable, titles))
    metadata = await catalogue.metadata(
        lambda known: (
            not any(metadata_is_stale(registry[title], known.find(title)) for title in expected)
        )
    )
    matches = _matches(arguments.title_filter, titles, registry, metadata)
    if not matches:
        return Page([], facts={"note": "No exposed inquiry has all these words.", **company})

    parameters_on = context.system.settings.acumatica_gi_parameters
    entries, unavailable = [], []
    for title, columns in matches.items():
        declaration = metadata.find(title)
        if refusal := why_unrunnable(title, registry[title], declaration, parameters_on):
            unavailable.append(f"{title}: {refusal.problem} {context.advise(*refusal.advice)}")
        elif declaration:
            matching = {"matchingColumns": columns} if columns else {}
            entries.append(_entry(title, registry[title], declaration) | matching)

    facts = {
        "unavailable": unavailable[:_MAX_UNAVAILABLE_SHOWN],
        "unavailableCount": len(unavailable),
    }
    return Page(
        entries[: arguments.top_n],
        has_more=len(entries) > arguments.top_n,
        facts=(facts if unavailable else {}) | company,
        explain_cut=lambda count: {
            "totalCount": len(entries),
            "actionRequired": "There are more inquiries. Narrow the list with titleFilter.",
        },
        business_data=False,
    )


def _company_facts(context: AcumaticaContext) -> dict[str, str]:
    settings = context.platform.settings
    return {
        "today": datetime.fromtimestamp(clock.now(), settings.zone).date().isoformat(),
        "timeZone": settings.time_zone,
        "user": context.caller.user,
        **({"companyNotes": settings.company_notes} if settings.company_notes else {}),
    }


def _matches(
    text: str, titles: Sequence[str], registry: Registry, metadata: Metadata
) -> dict[str, list[str]]:
    """The titles that have every word, best first, each with the columns that it was found by."""
    if not (words := text.casefold().split()):
        return {title: [] for title in titles}
    found = {}
    for title in titles:
        declaration = metadata.find(title)
        columns = [column.name for column in declaration.columns] if declaration else []
        if hit := match(words, title, registry[title].description, columns):
            found[title] = hit
    return {title: found[title].columns for title in sorted(found, key=lambda t: found[t].rank)}


def _entry(title: str, listing: Listing, declaration: Declaration) -> dict[str, Any]:
    entry: dict[str, Any] = {"inquiryName": title, "url": declaration.entity_set}
    if listing.description:
        entry["description"] = listing.description
    if declaration.function:
        entry["parameters"] = [
            f"{p.name} (required)" if p.required else p.name for p in declaration.parameters
        ]
    return entry


LIST_INQUIRIES = Tool(
    name="acumatica_list_generic_inquiries",
    description="List the Acumatica Generic Inquiries that may be used, with what "
    "each is for and its parameters, today's date and the company's notes. Start here.",
    hints=READ_ONLY,
    arguments=ListArguments,
    run=list_inquiries,
)
