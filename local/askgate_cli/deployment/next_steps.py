"""What the operator must do next, judged by the stack as it is."""

from collections.abc import Iterator

import typer

from askgate_cli.deployment.cloud import Cloud, DeployedStack
from askgate_cli.deployment.families import ACUMATICA, QUERIES, Family, turned_on
from askgate_cli.deployment.samconfig import FILE, SamConfig


def askgate(config: SamConfig, arguments: str) -> str:
    """A command of this folder's configuration, as it is typed in a checkout."""
    other = f" --config-env {config.environment}" * (config.environment != "default")
    return f"`.venv/bin/askgate {arguments}{other}`"


def deploy_command(config: SamConfig) -> str:
    return "`make deploy`" if config.environment == "default" else askgate(config, "deploy")


def print_next_steps(config: SamConfig, cloud: Cloud, stack: DeployedStack) -> None:
    typer.echo("\nNext:")
    for number, step in enumerate(_steps(config, cloud, stack), start=1):
        typer.echo(f"  {number}. {step}")


def _steps(config: SamConfig, cloud: Cloud, stack: DeployedStack) -> Iterator[str]:
    parameters = {**stack.parameters, **config.parameters}
    families = [f for f in turned_on(stack.parameters) if parameters[f.switch]]
    if target := stack.outputs.get("DomainTarget"):
        yield f"See that a CNAME record points {stack.parameters['DomainName']} at {target}."
    unregistered = False
    for family in (family for family in families if family.signs_in(parameters)):
        redirect, command = stack.outputs["RedirectUri"], askgate(config, f"secret {family.name}")
        if not parameters.get(family.key("ClientId")):
            unregistered = True
            yield f"Register {family.registration}. Its redirect URI is {redirect}"
            yield f"Run {command}, which asks for its client ID and secret."
            continue
        yield f"See that the {family.name} application has the redirect URI {redirect}"
        if (unset := cloud.is_unset(stack.outputs[family.key("ClientSecretArn")])) is not False:
            yield f"Run {command} to store its secret{'' if unset else ', if you have not'}."
    if pending := [name for name, value in config.parameters.items() if not stack.has(name, value)]:
        yield f"Run {deploy_command(config)}. The stack lacks {', '.join(pending)} from {FILE}."
    elif not unregistered:
        for family in families:
            yield from _first_use(family, stack.outputs[family.key("McpUrl")])


def _first_use(family: Family, url: str) -> Iterator[str]:
    if family is ACUMATICA:
        yield "Nobody can sign in until Acumatica has the canary inquiry. See docs/acumatica.md."
    if family is QUERIES:
        yield "If toolsets/ has no toolset yet, follow docs/toolsets.md."
        url += "TOOLSET"
    yield f"Run `.venv/bin/askgate doctor {url}`, then add that URL to a chat (docs/deploying.md)."
