"""`askgate secret`: a value goes to the stack's secret, and to no file or command line."""

import json
from functools import partial

import typer

from askgate_cli.auth import CommandFailed
from askgate_cli.deployment.cloud import Cloud
from askgate_cli.deployment.families import FAMILIES, Family
from askgate_cli.deployment.next_steps import deploy_command, print_next_steps
from askgate_cli.deployment.prompts import ask, ask_secret, at_terminal, tidied
from askgate_cli.deployment.questions import BY_PARAMETER
from askgate_cli.deployment.samconfig import FILE, SamConfig

CONNECTORS = "connectors"


def store_secret(config: SamConfig, name: str, client_id: str) -> None:
    family = FAMILIES.get(name)
    if not family and name != CONNECTORS:
        raise CommandFailed(f"Name one of {', '.join([*FAMILIES, CONNECTORS])}, and not {name!r}.")
    if not config.exists:
        raise CommandFailed(f"No {FILE} says where the stack is. Run {deploy_command(config)}.")
    cloud = Cloud(config)
    stack = cloud.stack()
    output = family.key("ClientSecretArn") if family else "ConnectorValuesArn"
    if stack is None or output not in stack.outputs:
        raise CommandFailed(
            f"No stack {cloud.stack_name} in {cloud.region} has a secret for {name}. "
            f"Turn the family on, and run {deploy_command(config)} first."
        )
    parameters = {}
    if family:
        parameters = _client_id(family, client_id, {**stack.parameters, **config.parameters})
        value = checked_secret(ask_secret("The client secret"))
    else:
        value = _checked_values(ask_secret("The connectors' values, as a JSON object"))
    if parameters:
        config.save({}, parameters)
    cloud.store(stack.outputs[output], value)
    typer.echo("Stored. The functions use it within five minutes.")
    print_next_steps(config, cloud, stack)


def checked_secret(value: str) -> str:
    if not value:
        raise CommandFailed("The secret is empty. For a client that has none, give the word none.")
    if not value.isprintable():
        raise CommandFailed("A client secret is one line of printable characters. This is not.")
    return value


def _client_id(family: Family, given: str, parameters: dict[str, str]) -> dict[str, str]:
    """The parameter to save, if the client ID is new."""
    name = family.key("ClientId")
    check = partial(BY_PARAMETER[name].checked, earlier=parameters)
    if given:
        try:
            return {name: check(tidied(given))}
        except ValueError as error:
            raise CommandFailed(str(error)) from None
    if parameters.get(name) or not at_terminal():
        return {}
    return {name: ask("The client ID", check, "", "--client-id")}


def _checked_values(text: str) -> str:
    try:
        values = json.loads(text)
    except ValueError as error:
        raise CommandFailed(f"The values are not JSON: {error}.") from None
    if not isinstance(values, dict):
        raise CommandFailed('The values must be one JSON object, such as {"KEY": "abc"}.')
    return text
