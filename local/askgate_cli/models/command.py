"""`askgate model`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from askgate_cli.auth import CommandFailed
from askgate_cli.deployment.commands import ConfigEnv


def model(
    inquiries: Annotated[list[str], typer.Argument(metavar="INQUIRY...", help="Their titles.")],
    out: Annotated[
        Path | None, typer.Option(help="The file to write, or - to print. Default: in models/.")
    ] = None,
    toolsets: Annotated[Path, typer.Option(envvar="TOOLSETS_DIR", help="The folder.")] = Path(
        "toolsets"
    ),
    acumatica_url: Annotated[
        str | None, typer.Option(envvar="ACUMATICA_URL", help="The instance.")
    ] = None,
    tenant: Annotated[
        str | None, typer.Option(envvar="ACUMATICA_TENANT", help="Its login name.")
    ] = None,
    client_id: Annotated[
        str | None, typer.Option(envvar="ACUMATICA_CLIENT_ID", help="The connected application.")
    ] = None,
    redirect_port: Annotated[int, typer.Option(min=1, max=65535, help="Of its redirect.")] = 8766,
    config_env: ConfigEnv = "default",
) -> None:
    """Write a first model of metrics from live inquiries, with each guess marked for review.

    A setting that the shell lacks comes from samconfig.toml.
    Secrets come from the environment: ACUMATICA_CLIENT_SECRET or ACUMATICA_TOKEN.
    """
    from askgate_cli.doctor.configuration import CLIENT_ID, TENANT, URL, read_configuration
    from askgate_cli.doctor.examination import planned_instance
    from askgate_cli.models.designs import read_designs
    from askgate_cli.models.draft import draft, snake_case

    path = out or toolsets / "models" / f"{snake_case(inquiries[0])}.yaml"
    try:
        if path.exists():
            raise CommandFailed(f"{path} exists already. Choose another file with --out.")
        options = {URL: acumatica_url, TENANT: tenant, CLIENT_ID: client_id}
        configuration = read_configuration(options, config_env)
        instance = planned_instance(configuration, redirect_port)
        typer.echo(f"{configuration.origin} {configuration.fault}".strip(), err=True)
        text = draft(asyncio.run(read_designs(instance, inquiries)))
        if str(path) == "-":
            typer.echo(text, nl=False)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except (CommandFailed, OSError) as failure:
        typer.echo(str(failure), err=True)
        raise typer.Exit(1) from None
    typer.echo(f"Wrote {path}. Review its guesses, and then run `askgate check`.")
