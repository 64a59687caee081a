"""`askgate acumatica-setup`."""

from pathlib import Path
from typing import Annotated

import typer

from askgate_cli.acumatica_setup import SetupFailed

Sources = Annotated[
    list[Path],
    typer.Option(
        "--from",
        metavar="EXPORT.xml",
        help="Any inquiry exported from your Acumatica, or a customization project that has one. "
        "Repeat it with the export of each feed that is to be replaced.",
    ),
]
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
FirstScreen = Annotated[
    int,
    typer.Option(min=1, max=999_000, help="New inquiries get screen IDs from GI and this number."),
]


def acumatica_setup(
    sources: Sources, out: Folder = Path("acumatica-setup"), first_screen: FirstScreen = 880_001
) -> None:
    """Write the feed inquiries, the canary and the customization project for Acumatica."""
    from askgate_cli.acumatica_setup.package import write_package

    try:
        typer.echo(write_package(sources, out, first_screen))
    except SetupFailed as failure:
        typer.echo(str(failure), err=True)
        raise typer.Exit(1) from None
