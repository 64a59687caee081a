"""`askgate deploy`: SAM builds and deploys, and askgate does what comes before and after."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import typer

from askgate_cli.acumatica_tenant import tenant_conflict
from askgate_cli.auth import CommandFailed
from askgate_cli.deployment.cloud import Cloud, DeployedStack
from askgate_cli.deployment.families import ACUMATICA, FAMILIES, Family, turned_on
from askgate_cli.deployment.interview import Flags, configure
from askgate_cli.deployment.next_steps import askgate, deploy_command, print_next_steps
from askgate_cli.deployment.parameters import declarations
from askgate_cli.deployment.prompts import ask_secret, at_terminal
from askgate_cli.deployment.rehearsal import broken_rules, refused_values
from askgate_cli.deployment.samconfig import FILE, SamConfig
from askgate_cli.deployment.secrets import checked_secret
from askgate_cli.gateway import template

_OWN_SAM = ".tools/sam/bin/sam"
# The build runs `askgate check`, which must judge by the stack's settings.
_CHECKED_BY = {
    "REDACT_PATTERNS": "RedactPatterns",
    "REDACT_SKIP": "RedactSkip",
    "ACUMATICA_BOOKS": "AcumaticaBooks",
}
# No API tells an account's limit. Lambda's refusal does.
_MEMORY_LIMIT = re.compile(r"MemorySize.*less than or equal to (\d+)", re.IGNORECASE)
_ACCESS_LOG_EXISTS = re.compile(r".*/aws/vendedlogs/.*already exists")


def roll_out(config: SamConfig, confirm: bool) -> None:
    sam = _find_sam()
    typed_secrets = {} if config.exists else _first_time(config)
    cloud = Cloud(config)
    before = _deployable(cloud, config)
    if before is None and not turned_on(config.parameters):
        raise CommandFailed(f"{FILE} turns no family on. Run {askgate(config, 'init')}.")
    parameters = {**(before.parameters if before else {}), **config.parameters}
    _refuse_faults(config, parameters, cloud.region)
    _warn(config, parameters)
    since = cloud.last_event(before) if before else None
    typer.echo(f"Deploying the stack {cloud.stack_name} in {cloud.region}.")
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, FILE)
        settings.write_text(config.for_sam(), encoding="utf-8")
        where = ["--config-file", str(settings), "--config-env", config.environment]
        as_deployed = {variable: parameters.get(name, "") for variable, name in _CHECKED_BY.items()}
        if not _run(sam, "build", *where, **as_deployed):
            again = deploy_command(config)
            raise CommandFailed(f"The build failed. Mend what it names above, and run {again}.")
        asking = [] if confirm else ["--no-confirm-changeset"]
        succeeded = _run(sam, "deploy", *where, "--no-fail-on-empty-changeset", *asking)
    stack = cloud.stack()
    if not succeeded:
        raise CommandFailed(_after_failure(config, cloud.failures(stack, since) if stack else []))
    if stack is None or not stack.outputs:
        typer.echo(f"Nothing was deployed. Next: run {deploy_command(config)} when you are ready.")
        return
    _store_first_secrets(cloud, stack, typed_secrets)
    print_next_steps(config, cloud, stack)


def _find_sam() -> str:
    if not Path("template.yaml").exists():
        raise CommandFailed("There is no template.yaml here. Deploy from a clone of askgate.")
    if not (sam := shutil.which(_OWN_SAM) or shutil.which("sam")):
        raise CommandFailed("The SAM CLI is not installed. Run `make deploy`, which installs it.")
    return sam


def _run(*command: str, **variables: str) -> bool:
    environ = {**os.environ, "PYTHONUTF8": "1", **variables}
    return subprocess.run(command, env=environ).returncode == 0


def _first_time(config: SamConfig) -> dict[Family, str]:
    """Ask init's questions, and for the secrets, which wait in memory until there is a stack."""
    if others := config.other_environments():
        raise CommandFailed(
            f"{FILE} has no [{config.environment}.deploy.parameters]. Choose one of "
            f"{', '.join(others)} with --config-env, or run {askgate(config, 'init')}."
        )
    configure(config, Flags())
    typed = {}
    for family in FAMILIES.values():
        wanted = config.parameters.get(family.key("ClientId")) and at_terminal()
        if wanted and not os.environ.get(family.secret_variable):
            typed[family] = ask_secret(f"The {family.name} client secret (Enter to give it later)")
    return typed


def _warn(config: SamConfig, parameters: Mapping[str, str]) -> None:
    warnings = [
        f"{name} stays {value!r}, though {FILE} leaves it out. To undo it, set it to {default!r}."
        for name, value in parameters.items()
        if name in declarations().keys() - config.parameters.keys()
        and value != (default := str(declarations()[name]["Default"]))
    ]
    if config.parameters.get("TimeZone") == "UTC":
        command = askgate(config, "init --time-zone ZONE")
        warnings.append(f"The stack takes a bare UTC for no time zone. Name one with {command}.")
    if parameters.get(ACUMATICA.switch) and "AcumaticaTenant" in config.parameters:
        client_id = config.parameters.get("AcumaticaClientId", "")
        warnings += filter(None, [tenant_conflict(client_id, parameters["AcumaticaTenant"])])
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _refuse_faults(config: SamConfig, parameters: Mapping[str, str], region: str) -> None:
    # Of a value that the file leaves out, CloudFormation may have garbled all that is not ASCII.
    garbled = [k for k, value in parameters.items() if "?" in value and k not in config.parameters]
    refused = refused_values(parameters, config.stack_name)
    refused = [fault for fault in refused if fault.partition(":")[0] not in garbled]
    if parameters.get("DomainName") and f":acm:{region}:" not in parameters.get(
        "CertificateArn", ""
    ):
        refused.append(f"CertificateArn must be the ARN of an ACM certificate in {region}.")
    if faults := broken_rules(parameters) or refused:
        mend = f"mend that in {FILE} or with {askgate(config, 'init --set NAME=VALUE')}"
        raise CommandFailed(
            "\n".join([*faults, f"Next: {mend}, then run {deploy_command(config)}."])
        )


def _deployable(cloud: Cloud, config: SamConfig) -> DeployedStack | None:
    """The stack that will be updated, if any. What a failed first deploy left is cleared away."""
    if (stack := cloud.stack()) is None:
        return None
    name, again = cloud.stack_name, deploy_command(config)
    if ACUMATICA.switch not in stack.parameters:
        raise CommandFailed(
            f"The stack {name} in {cloud.region} is not askgate's. Choose another name with "
            f"{askgate(config, 'init --stack-name NAME')}."
        )
    if stack.status == "ROLLBACK_COMPLETE":
        typer.echo(f"The first deploy of {name} failed and left an empty stack. Deleting it.")
        cloud.delete(stack)
        return None
    if stack.status.endswith("_IN_PROGRESS"):
        raise CommandFailed(f"{name} is {stack.status}. When that has ended, run {again}.")
    if stack.status in ("ROLLBACK_FAILED", "DELETE_FAILED", "UPDATE_ROLLBACK_FAILED"):
        remedy = "continue its rollback" if stack.status.startswith("UPDATE") else "delete it"
        raise CommandFailed(
            f"{name} is {stack.status}. In the CloudFormation console, {remedy}. Then run {again}."
        )
    return stack


def _after_failure(config: SamConfig, failures: list[str]) -> str:
    lines = ["\nThe deploy failed.", *(f"  {failure}" for failure in failures)]
    first = "mend what is named above"
    if limit := _MEMORY_LIMIT.search("\n".join(failures)):
        sizes = [int(size) for size in template.allowed_values("MemorySize")]
        fitting = max((size for size in sizes if size <= int(limit[1])), default=None)
        lines.append(f"This AWS account allows a function at most {limit[1]} MB.")
        first = (
            f"run {askgate(config, f'init --memory {fitting}')}" if fitting else "ask AWS for more"
        )
    elif any(map(_ACCESS_LOG_EXISTS.match, failures)):
        # AWS does not document whether an update that rolls back removes the group that it made.
        first = "delete that log group, which an earlier try left behind, in the CloudWatch console"
    return "\n".join([*lines, f"Next: {first}, then run {deploy_command(config)}."])


def _store_first_secrets(cloud: Cloud, stack: DeployedStack, typed: Mapping[Family, str]) -> None:
    """A variable never replaces a stored secret, since it may be set for `serve` or `doctor`."""
    for family in FAMILIES.values():
        arn = stack.outputs.get(family.key("ClientSecretArn"))
        from_variable = os.environ.get(family.secret_variable, "").strip()
        if arn and (typed.get(family) or (from_variable and cloud.is_unset(arn))):
            try:
                cloud.store(arn, checked_secret(typed.get(family) or from_variable))
            except CommandFailed as failure:
                typer.echo(f"Warning: {failure}", err=True)
            else:
                typer.echo(f"Stored the {family.name} client secret.")
