"""`askgate init`: answers from flags or a person, checked, and saved in samconfig.toml."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import typer
from tzlocal import get_localzone_name

from askgate.settings import zone_name
from askgate_cli.auth import CommandFailed
from askgate_cli.deployment import probes
from askgate_cli.deployment.cloud import aws_session
from askgate_cli.deployment.families import ACUMATICA, FAMILIES, Family, turned_on
from askgate_cli.deployment.parameters import NOTES, checked_value, declared_name
from askgate_cli.deployment.prompts import ask, tidied
from askgate_cli.deployment.questions import (
    BY_PARAMETER,
    QUESTIONS,
    Question,
    checked_families,
    checked_region,
    checked_stack_name,
)
from askgate_cli.deployment.rehearsal import refused_values
from askgate_cli.deployment.samconfig import FILE, SamConfig

_DEFAULT_STACK = "askgate"
_ZONE = "TimeZone"
# Valid zones, but those who type them mostly mean one whose day begins an hour earlier in summer.
_WITHOUT_SUMMER_TIME = {"EST": "America/New_York", "MST": "America/Denver or America/Phoenix"}


@dataclass(frozen=True)
class Flags:
    """What the command line says: stack parameters, and SAM's settings such as `region`."""

    parameters: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    offline: bool = False


def configure(config: SamConfig, flags: Flags) -> None:
    """Without flags, every question is asked. With them, only what is needed and still unknown."""
    before = dict(config.parameters)
    try:
        given = _given_parameters(flags.parameters)
        scripted = bool(turned_on(before | given) and (given or flags.settings))
        settings = _given_settings(flags.settings)
        parameters = _parameters(before, given, scripted)
        if "stack_name" not in settings:
            is_named = config.setting("stack_name")
            settings["stack_name"] = config.stack_name if is_named else _DEFAULT_STACK
        if "region" not in settings:
            settings["region"] = _region(config, settings.get("profile", ""), scripted)
    except ValueError as error:
        raise CommandFailed(str(error)) from None
    if parameters.get(ACUMATICA.switch) and not before.get(ACUMATICA.switch):
        parameters["AcumaticaGate"] = checked_value(
            "AcumaticaGate", given.get("AcumaticaGate", "required")
        )
    parameters = {k: v for k, v in parameters.items() if v or k in before or k in given}
    if faults := refused_values(parameters, settings["stack_name"]):
        raise CommandFailed("\n".join(faults))
    if not flags.offline:
        changed = [name for name, value in parameters.items() if value != before.get(name)]
        for doubt in probes.doubts(parameters, changed):
            typer.echo(f"Warning: {doubt}", err=True)
    config.save(settings, parameters)
    typer.echo(f"\nSaved in {FILE}, for the stack {config.stack_name} in {settings['region']}:")
    for name, value in config.parameters.items():
        if value:
            typer.echo(f"  {name} = {value}")


def _given_parameters(flags: Mapping[str, str]) -> dict[str, str]:
    # Recipes and error messages name a parameter by its variable, such as TIME_ZONE.
    named = {declared_name(name.replace("_", "")): value for name, value in flags.items()}
    return {name: value if name == NOTES else tidied(value) for name, value in named.items()}


def _given_settings(flags: Mapping[str, str]) -> dict[str, str]:
    checks = {"region": checked_region, "stack_name": checked_stack_name}
    return {key: checks.get(key, str)(tidied(value)) for key, value in flags.items()}


def _parameters(
    before: Mapping[str, str], given: Mapping[str, str], scripted: bool
) -> dict[str, str]:
    for family in FAMILIES.values():
        # Such as from a pipeline's unset variable.
        if given.get(family.switch) == "" and not turned_on({**before, **given}):
            raise ValueError(f"{BY_PARAMETER[family.switch].flag} is empty, so no family is on.")
    parameters = dict(before)
    parameters |= {k: checked_value(k, v) for k, v in given.items() if k not in BY_PARAMETER}
    families = turned_on({**before, **given}) if scripted else _ask_families(before)
    for question in QUESTIONS:
        name = question.parameter
        known = given.get(name, before.get(name, ""))
        if question.family not in families:
            if name == question.family.switch:
                parameters[name] = ""
            elif given.get(name):
                needed = BY_PARAMETER[question.family.switch].flag
                raise ValueError(f"{question.flag} is of no use without {needed}.")
        elif name in given or (scripted and (known or not question.required)):
            # A new tenant must agree with the saved client ID too.
            if name in given or (name == "AcumaticaClientId" and "AcumaticaTenant" in given):
                parameters[name] = question.checked(known, parameters)
        elif _applies(question, parameters):
            check = partial(question.checked, earlier=parameters)
            parameters[name] = ask(question.text, check, known, question.flag)
    if zone := _chosen_zone(before.get(_ZONE, ""), given.get(_ZONE), scripted):
        parameters[_ZONE] = zone
    return parameters


def _chosen_zone(saved: str, given: str | None, scripted: bool) -> str | None:
    """To the template a bare UTC is a zone that nobody chose, since it was once the default."""
    # A script's machine, such as a build server, says nothing of where the company is.
    if given is None and not scripted:
        proposed = saved if saved not in ("", "UTC") else _machine_zone()
        question = "The company's time zone, which decides where a day begins"
        given = ask(question, _checked_zone, proposed, "--time-zone")
    elif given:
        given = _checked_zone(given)
    return "Etc/UTC" if given == "UTC" else given


def _machine_zone() -> str:
    """Empty if the machine's zone is unset, or has no name that askgate knows."""
    with suppress(LookupError, OSError, ValueError):
        return zone_name(get_localzone_name() or "")
    return ""


def _checked_zone(answer: str) -> str:
    if place := _WITHOUT_SUMMER_TIME.get(answer.upper()):
        raise ValueError(f"{answer} has no daylight saving time. Name a place, such as {place}.")
    try:
        return zone_name(answer)
    except ValueError as error:
        raise ValueError(f"{_ZONE} {error}.") from None


def _applies(question: Question, parameters: Mapping[str, str]) -> bool:
    """A family in bearer mode has no issuer and no client."""
    for_sign_in = question.parameter.endswith(("ClientId", "DataverseOidcIssuer"))
    return not for_sign_in or question.family.signs_in(parameters)


def _ask_families(before: Mapping[str, str]) -> list[Family]:
    default = ", ".join(family.name for family in turned_on(before) or [ACUMATICA])
    flags = " or ".join(BY_PARAMETER[family.switch].flag for family in FAMILIES.values())
    question = f"Which of {', '.join(FAMILIES)} should askgate serve"
    return ask(question, checked_families, default, flags)


def _region(config: SamConfig, profile: str, scripted: bool) -> str:
    saved = config.region if scripted else config.setting("region")
    usual = saved or aws_session(profile or config.setting("profile")).region_name or ""
    if scripted and usual:
        return usual
    return ask("The AWS region, best one near your systems", checked_region, usual, "--region")
