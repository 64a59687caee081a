"""Saved queries on inquiries, served at /mcp/{key}, and the permissions for every endpoint."""

from askgate.tools import Endpoint
from askgate.toolsets.folder import configured_folder
from askgate_acumatica.settings import AcumaticaSettings
from askgate_acumatica.system import Acumatica


def all_endpoints(
    settings: AcumaticaSettings, own: Endpoint[Acumatica]
) -> dict[str, Endpoint[Acumatica]]:
    """`own` is served at /mcp. Raises SettingsError if the operator's files have faults."""
    folder = configured_folder(settings)
    if folder.is_empty:
        return {"/mcp": own}
    # A stack without toolsets need not import the engine.
    from askgate_acumatica.saved.endpoints import guarded_endpoints

    return guarded_endpoints(folder, settings, own)
