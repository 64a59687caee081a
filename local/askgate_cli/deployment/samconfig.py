"""samconfig.toml, which says where the stack is and what its parameters are."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from askgate.names import matches
from askgate_cli.auth import CommandFailed
from askgate_cli.deployment import overrides
from askgate_cli.deployment.parameters import checked_value, declarations, declared_name
from askgate_cli.deployment.questions import checked_region, checked_stack_name

FILE = Path("samconfig.toml")
_OVERRIDES = "parameter_overrides"
_KEYS = ("stack_name", "region", "profile", _OVERRIDES)
_NEW = """\
# Where askgate is deployed, and with which parameters (docs/settings.md). It holds no secret.
version = 0.1
"""


class SamConfig:
    """One environment of samconfig.toml. Saving keeps its comments and all that was not changed."""

    def __init__(self, environment: str) -> None:
        self.environment = environment
        self._document: Any = _read()
        self.exists = bool(self._settings())
        self._refuse_misplaced_keys()
        self.parameters: dict[str, str] = {}
        try:
            for name, value in overrides.pairs(self._settings().get(_OVERRIDES)):
                declared = declared_name(name)
                self.parameters[declared] = checked_value(declared, value)
        except ValueError as error:
            raise CommandFailed(f"{FILE}, {_OVERRIDES}: {error}") from None

    @property
    def stack_name(self) -> str:
        if not (name := self._checked("stack_name", checked_stack_name)):
            # A guess could deploy a second stack beside the one that is in use.
            raise CommandFailed(f"{FILE} has no stack_name. Run `askgate init --stack-name NAME`.")
        return name

    @property
    def region(self) -> str:
        return self._checked("region", checked_region)

    def setting(self, key: str) -> str:
        return str(self._settings().get(key, "")).strip()

    def other_environments(self) -> list[str]:
        tables = (name for name, value in self._document.items() if isinstance(value, dict))
        return [name for name in tables if name != self.environment]

    def save(self, settings: Mapping[str, str], parameters: Mapping[str, str]) -> None:
        written = self._settings().get(_OVERRIDES)
        changed = {k: v for k, v in parameters.items() if self.parameters.get(k) != v}
        if changed and overrides.includes_files(written):
            wanted = ", ".join(f"{name}={value}" for name, value in changed.items())
            raise CommandFailed(f"{FILE} takes parameters from other files. Set there: {wanted}")
        table = _deploy_table(self._document, self.environment)
        table.update({key: value for key, value in settings.items() if value})
        if not self.exists:
            table.update(self._lacking())
        self.parameters |= changed
        if changed and isinstance(table.get(_OVERRIDES), dict):
            table[_OVERRIDES].update(overrides.as_table(changed))
        elif changed:
            table.pop(_OVERRIDES, None)
            table[_OVERRIDES] = overrides.as_table(self.parameters)
        try:
            FILE.write_text(tomlkit.dumps(self._document), encoding="utf-8")
        except OSError as error:
            raise CommandFailed(f"Cannot write {FILE}: {error.strerror}.") from None
        self.exists = True

    def for_sam(self) -> str:
        """The file as it was understood here, with what SAM would otherwise ask for."""
        document = self._document.unwrap()
        document.setdefault("version", 0.1)
        where = {"region": self.region, "profile": self.setting("profile")}
        table = _deploy_table(document, self.environment)
        table.update(self._lacking(), stack_name=self.stack_name)
        table.update({key: value for key, value in where.items() if value})
        table[_OVERRIDES] = overrides.as_table(self.parameters)
        return tomlkit.dumps(document)

    def _checked(self, key: str, check: Callable[[str], str]) -> str:
        try:
            return check(value) if (value := self.setting(key)) else ""
        except ValueError as error:
            raise CommandFailed(f"{FILE}, {key}: {error}") from None

    def _refuse_misplaced_keys(self) -> None:
        """SAM passes over them, and would deploy to another region or without a restriction."""
        for key in self._settings():
            if matches(key, declarations()):
                table = f"[{self.environment}.deploy.parameters.{_OVERRIDES}]"
                raise CommandFailed(f"{FILE}: {key} is a stack parameter. Move it to {table}.")
            meant = get_close_matches(key.casefold(), _KEYS, n=1, cutoff=0.8)
            if meant and key not in _KEYS:
                raise CommandFailed(f"{FILE}: SAM has no setting {key}. Did you mean {meant[0]}?")

    def _settings(self) -> dict[str, Any]:
        environment = self._document.unwrap().get(self.environment, {})
        try:
            return {
                **environment.get("global", {}).get("parameters", {}),
                **environment.get("deploy", {}).get("parameters", {}),
            }
        except (AttributeError, TypeError):
            table = f"[{self.environment}.deploy.parameters]"
            raise CommandFailed(f"{FILE} must have its settings in a table {table}.") from None

    def _lacking(self) -> dict[str, Any]:
        present = self._settings()
        needed = {
            "capabilities": "CAPABILITY_IAM",
            "confirm_changeset": True,
            **({} if present.get("s3_bucket") else {"resolve_s3": True}),
        }
        return {key: value for key, value in needed.items() if key not in present}


def _read() -> tomlkit.TOMLDocument:
    if not FILE.exists():
        for other in (FILE.with_suffix(".yaml"), FILE.with_suffix(".yml")):
            if other.exists():
                raise CommandFailed(
                    f"askgate reads {FILE}, which would hide your {other}. Convert that file, or "
                    "run `make build` and `.tools/sam/bin/sam deploy` yourself."
                )
        return tomlkit.parse(_NEW)
    try:
        return tomlkit.parse(FILE.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise CommandFailed(f"{FILE} is not UTF-8. Save it in that encoding.") from None
    except (OSError, TOMLKitError) as error:
        raise CommandFailed(f"Cannot read {FILE}: {error}") from None


def _deploy_table(document: Any, environment: str) -> Any:
    table = document
    for key in (environment, "deploy", "parameters"):
        if key not in table:
            table[key] = tomlkit.table(is_super_table=key != "parameters")
        table = table[key]
    return table
