"""`askgate check`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from askgate.masking import Masker
    from askgate.toolsets.findings import Findings

Directory = Annotated[
    Path, typer.Argument(metavar="[DIR]", envvar="TOOLSETS_DIR", help="The folder to check.")
]


def check(directory: Directory = Path("toolsets")) -> None:
    """Report every fault in the toolsets and models.

    REDACT_PATTERNS, REDACT_SKIP and ACUMATICA_BOOKS apply.
    """
    from askgate.toolsets.findings import Severity
    from askgate_cli.models.checking import checked_models

    findings, tools_by_path = _examine(directory)
    models = checked_models(directory, configured_masker(), findings)
    faults = [finding for finding in findings if finding.severity is not Severity.NOTE]
    for finding in faults:
        typer.echo(f"fault: {finding}")
    for finding in findings:
        if finding.severity is Severity.NOTE:
            typer.echo(f"note: {finding}")
    if faults:
        typer.echo(f"{len(faults)} fault{'s' * (len(faults) > 1)}.")
        raise typer.Exit(1)
    for path, names in tools_by_path.items():
        typer.echo(f"{path}: {', '.join(names) or 'no tools'}")
    for system, model in models.items():
        own = [m.name for m in model.metrics.values() if not m.expression.where.is_shipped]
        typer.echo(f"Metrics for {system}: {', '.join(own) or 'none'}")
    if "dataverse" in models:
        typer.echo("To check Dataverse's columns and keys too, run `askgate doctor URL`.")
    if "acumatica" in models or any(path.startswith("/mcp/") for path in tools_by_path):
        typer.echo("To check inquiries and their columns too, run `askgate doctor --acumatica`.")
    typer.echo("No faults." if tools_by_path or models else "No faults, and no toolsets in mcps/.")


def _examine(directory: Path) -> tuple["Findings", dict[str, list[str]]]:
    # The functions take a second to import, which the other commands need not pay.
    from askgate.toolsets.folder import find_files
    from askgate.toolsets.library import Library
    from askgate.toolsets.review import note_idle_permissions
    from askgate_acumatica.saved.endpoints import inquiry_publisher
    from askgate_queries.app import toolset_endpoints

    masker = configured_masker()
    library = Library(find_files(directory))
    tools_by_path = {
        path: [tool.name for tool in endpoint.tools]
        for endpoints in (
            toolset_endpoints(library, masker),
            inquiry_publisher(library, masker).endpoints(),
        )
        for path, endpoint in endpoints.items()
    }
    note_idle_permissions(library)
    return library.findings, tools_by_path


def configured_masker(settings: Mapping[str, str] = os.environ) -> "Masker":
    from askgate.masking import Masker

    def words_in(variable: str) -> list[str]:
        return [word for word in settings.get(variable, "").split(",") if word.strip()]

    return Masker(words_in("REDACT_PATTERNS"), words_in("REDACT_SKIP"))
