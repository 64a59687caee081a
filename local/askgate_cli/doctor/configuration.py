"""The function's variables for a run on this machine: the shell's, and then samconfig.toml's."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from askgate.settings import acumatica_instance
from askgate_cli.auth import CommandFailed
from askgate_cli.deployment import samconfig
from askgate_cli.gateway import template

URL, TENANT, CLIENT_ID = "ACUMATICA_URL", "ACUMATICA_TENANT", "ACUMATICA_CLIENT_ID"
CANARY = "ACUMATICA_CANARY_GI"


@dataclass(frozen=True)
class Configuration:
    """`origin` says where the variables came from, and `fault` why the file could not be read."""

    variables: Mapping[str, str] = field(repr=False)
    origin: str
    is_url_from_file: bool = False
    fault: str = ""


def read_configuration(options: Mapping[str, str | None], environment: str) -> Configuration:
    """`options` are the command's, by their variables. An empty variable counts as set."""
    given = {name: value for name, value in options.items() if value is not None}
    shell = {**os.environ, **given}
    is_chosen = environment != "default"
    file = f"{samconfig.FILE}{f' [{environment}]' * is_chosen}"
    # A script that says all by itself does not depend on the file.
    needs_file = is_chosen or not {URL, TENANT} <= shell.keys()
    try:
        saved = _saved_variables(environment)
    except CommandFailed as failure:
        if needs_file:
            raise
        return Configuration(shell, "Settings are from the shell alone.", fault=str(failure))

    if not saved.get(URL):
        why = "names no Acumatica" if samconfig.FILE.exists() else "is not in this folder"
        if is_chosen:
            raise CommandFailed(f"{file} {why}. Check --config-env.")
        return Configuration(shell, f"Settings are from the shell alone, since {file} {why}.")

    # A client ID is the only other sign of where a secret belongs, if the shell has no URL.
    identifying = (URL, TENANT) if URL in shell else (TENANT, CLIENT_ID)
    if other := _differing(identifying, saved, given) or _differing(identifying, saved, os.environ):
        if needs_file:
            raise CommandFailed(
                f"{other} is not the one in {file}, so your shell's settings and secrets may be "
                f"for another Acumatica. Nothing was sent. To use the file, leave out {other}, and "
                f"see that the secret or token is for {saved[URL]}. To use the shell alone, set "
                f"both {URL} and {TENANT}{', without --config-env' * is_chosen}."
            )
        origin = f"Settings are from the shell alone, since {other} is not the one in {file}."
        return Configuration(shell, origin)

    own = ", ".join(name for name in _function().parameter_names if name in shell)
    rest = f", except {own} from the shell" if own else ""
    return Configuration(saved | shell, f"Settings are from {file}{rest}.", URL not in shell)


def _function() -> template.Function:
    return template.functions()["AcumaticaFunction"]


def _saved_variables(environment: str) -> dict[str, str]:
    """As the stack would pass them to the function."""
    if not samconfig.FILE.exists():
        return {}
    function, parameters = _function(), samconfig.SamConfig(environment).parameters
    return {
        variable: template.evaluate(function.variables[variable], parameters)
        for variable, name in function.parameter_names.items()
        if name in parameters
    }


def _differing(
    names: tuple[str, ...], saved: Mapping[str, str], shell: Mapping[str, str]
) -> str | None:
    for name in (name for name in names if name in shell and saved.get(name)):
        if _comparable(name, shell[name]) != _comparable(name, saved[name]):
            return name
    return None


def _comparable(name: str, value: str) -> str:
    """Letter case, a final slash or the address of a page does not make another Acumatica."""
    value = value.strip()
    if name == URL:
        with suppress(ValueError):
            value = acumatica_instance(value).replace(":443/", "/").removesuffix(":443")
    return value.casefold()
