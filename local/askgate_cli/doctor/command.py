"""`askgate doctor`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from askgate_cli.auth import CommandFailed
from askgate_cli.deployment.commands import ConfigEnv

_TOOLSETS = Path("toolsets")


def _erp_option(help_text: str, **details: Any) -> Any:
    return typer.Option(help=help_text, rich_help_panel="With --acumatica", **details)


def doctor(
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="An endpoint, as you give it to a client.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(help="Use this stored sign-in instead of the browser.")
    ] = None,
    sign_in: Annotated[bool, typer.Option(help="--no-sign-in stops after discovery.")] = True,
    acumatica: Annotated[
        bool, typer.Option("--acumatica", help="Check Acumatica too, or alone if there is no URL.")
    ] = False,
    acumatica_url: Annotated[
        str | None, _erp_option("The instance.", envvar="ACUMATICA_URL")
    ] = None,
    tenant: Annotated[str | None, _erp_option("Its login name.", envvar="ACUMATICA_TENANT")] = None,
    canary: Annotated[
        str | None, _erp_option("If not MCPAccess.", envvar="ACUMATICA_CANARY_GI")
    ] = None,
    client_id: Annotated[
        str | None, _erp_option("The connected application.", envvar="ACUMATICA_CLIENT_ID")
    ] = None,
    redirect_port: Annotated[int, _erp_option("Of its redirect URI.", min=1, max=65535)] = 8766,
    inquiry: Annotated[str | None, _erp_option("The inquiry for the parameterized call.")] = None,
    parameters: Annotated[
        str | None, _erp_option("A JSON object of its values, which match some rows.")
    ] = None,
    timing: Annotated[bool, _erp_option("--no-timing leaves out timing each inquiry.")] = True,
    config_env: ConfigEnv = "default",
    toolsets: Annotated[
        Path | None,
        typer.Option(
            help="The saved queries and models, if not in toolsets/.", envvar="TOOLSETS_DIR"
        ),
    ] = None,
    report_path: Annotated[
        Path | None,
        typer.Option(
            "--report",
            metavar="FILE",
            help="Also write a report that you can share: it holds no row, amount, name, address "
            "or token. Nothing is sent.",
        ),
    ] = None,
) -> None:
    """Check an endpoint as a client meets it, and say what to fix. Exits with 1 on a failure.

    With --acumatica, a setting that the shell lacks comes from samconfig.toml.
    Secrets come from the environment: ASKGATE_TOKEN, ACUMATICA_CLIENT_SECRET, ACUMATICA_TOKEN.
    """
    if not (url or profile or acumatica):
        raise typer.BadParameter("Give an endpoint's URL, --profile or --acumatica.")
    if (parameters and not inquiry) or (inquiry and not acumatica):
        raise typer.BadParameter("--parameters needs --inquiry, and --inquiry needs --acumatica.")

    from askgate_cli.doctor.configuration import CANARY, CLIENT_ID, TENANT, URL, read_configuration
    from askgate_cli.doctor.erp import Choices
    from askgate_cli.doctor.examination import Examination, planned_instance, planned_walk
    from askgate_cli.doctor.parameter_trial import Trial
    from askgate_cli.doctor.report import Report
    from askgate_cli.doctor.report_file import written_at_the_end

    report = Report(typer.echo, is_for_file=report_path is not None)
    folder = toolsets or (_TOOLSETS if _TOOLSETS.is_dir() else None)
    choices = Choices(Trial(inquiry and inquiry.strip(), parameters), timing, folder)
    try:
        walk = planned_walk(url, profile, sign_in, ask_gate=acumatica)
        instance = None
        if acumatica:
            options = {URL: acumatica_url, TENANT: tenant, CANARY: canary, CLIENT_ID: client_id}
            instance = planned_instance(read_configuration(options, config_env), redirect_port)
        with written_at_the_end(report_path, report.outcomes) if report_path else nullcontext():
            Examination(walk, instance, choices).run(report)
    except CommandFailed as failure:
        typer.echo(str(failure), err=True)
        raise typer.Exit(1) from None
    if report_path:
        typer.echo(
            f"The report is in {report_path}. Nothing was sent. Read it before you share it."
        )
    if report.failed:
        raise typer.Exit(1)
