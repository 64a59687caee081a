"""The function's endpoints, each behind its entry in permissions.json."""

from dataclasses import replace
from functools import partial

from askgate.masking import Masker
from askgate.tools import Endpoint
from askgate.toolsets.folder import Folder
from askgate.toolsets.library import ACUMATICA, Library
from askgate.toolsets.serving import Publisher
from askgate_acumatica.saved.connector import plan_inquiry_query
from askgate_acumatica.settings import AcumaticaSettings
from askgate_acumatica.system import Acumatica

_INSTRUCTIONS = (
    "Answers come from Acumatica, with the signed-in user's rights. Tell the user when a result is "
    "truncated or has warnings. An error never means that there are no records."
)


def inquiry_publisher(library: Library, masker: Masker) -> Publisher[Acumatica]:
    connectors = {ACUMATICA: plan_inquiry_query}
    return Publisher(library, connectors, masker, _INSTRUCTIONS, on_acumatica=True)


def guarded_endpoints(
    folder: Folder, settings: AcumaticaSettings, own: Endpoint[Acumatica]
) -> dict[str, Endpoint[Acumatica]]:
    masker = Masker(settings.redact_patterns, settings.redact_skip)
    publisher = inquiry_publisher(Library(folder), masker)
    endpoints = {"/mcp": own, **publisher.endpoints()}
    folder.findings.stop_on_faults()
    return {
        path: replace(endpoint, admits=partial(publisher.access.admits, path))
        for path, endpoint in endpoints.items()
    }
