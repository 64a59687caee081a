"""The parameters, read as the functions will read them.

CloudFormation takes any text for most of them. A function that refuses one does not start, so the
deploy would succeed and leave an endpoint that answers nothing.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from askgate.errors import SettingsError
from askgate.settings import Settings
from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.gateway import template
from askgate_dataverse.settings import DataverseSettings
from askgate_oauth.settings import OauthSettings
from askgate_queries.settings import QueriesSettings

_SETTINGS_BY_PACKAGE: dict[str, type[Settings]] = {
    "askgate_acumatica": AcumaticaSettings,
    "askgate_dataverse": DataverseSettings,
    "askgate_oauth": OauthSettings,
    "askgate_queries": QueriesSettings,
}
# Lambda counts a function's variables as one JSON object, and refuses them only after the upload.
_MAX_VARIABLE_BYTES = 4096
# CloudFormation names a resource by the stack, its logical ID and a random tail.
_TAIL = "x" * 13
_SECRET_ARN = "arn:aws:secretsmanager:ap-southeast-1:123456789012:secret"


def refused_values(parameters: Mapping[str, str], stack_name: str) -> list[str]:
    """What would keep a function from starting, by the parameters' names."""
    functions = [
        function
        for function in template.functions().values()
        if not function.condition
        or template.evaluate({"Condition": function.condition}, parameters)
    ]
    faults = [fault for function in functions for fault in _faults(function, parameters)]
    largest = max(functions, key=lambda each: _variable_bytes(each, parameters, stack_name))
    if (size := _variable_bytes(largest, parameters, stack_name)) > _MAX_VARIABLE_BYTES:
        faults.append(_too_large(largest, size, parameters))
    return list(dict.fromkeys(faults))


def broken_rules(parameters: Mapping[str, str]) -> list[str]:
    """The template's own rules, which CloudFormation would apply only after the build."""
    return [
        assertion["AssertDescription"]
        for rule in template.document()["Rules"].values()
        if template.evaluate(rule.get("RuleCondition", True), parameters)
        for assertion in rule["Assertions"]
        if not template.evaluate(assertion["Assert"], parameters)
    ]


def _faults(function: template.Function, parameters: Mapping[str, str]) -> Iterator[str]:
    model = _SETTINGS_BY_PACKAGE[function.handler.partition(".")[0]]
    # The stack's own resources have no names yet.
    environ = {name.upper(): "x" for name, f in model.model_fields.items() if f.is_required()}
    names = function.parameter_names
    environ |= {name: template.evaluate(function.variables[name], parameters) for name in names}
    try:
        model.read(environ)
    except SettingsError as error:
        for fault in re.split(r"; (?=[A-Z0-9_]+: )", str(error)):
            yield re.sub(r"\b[A-Z0-9_]+\b", lambda word: names.get(word[0], word[0]), fault) + "."


def _variable_bytes(
    function: template.Function, parameters: Mapping[str, str], stack_name: str
) -> int:
    def value(expression: object) -> str:
        name = template.referenced(expression)
        if name == "AWS::StackName":
            return stack_name
        if name in template.resources("AWS::SecretsManager::Secret"):
            return f"{_SECRET_ARN}:{name}-{_TAIL}-xxxxxx"
        if name in template.document()["Resources"]:
            return f"{stack_name}-{name}-{_TAIL}"
        match template.evaluate(expression, parameters):
            case {"Fn::Sub": str(text)}:
                return re.sub(r"\$\{(\w+)\}", lambda found: parameters[found[1]], text)
            case text:
                return str(text)

    variables = {name: value(expression) for name, expression in function.variables.items()}
    return len(json.dumps(variables, ensure_ascii=False, separators=(",", ":")).encode())


def _too_large(function: template.Function, size: int, parameters: Mapping[str, str]) -> str:
    given = set(map(template.referenced, function.variables.values()))
    sizes = Counter(
        {name: len(text.encode()) for name, text in parameters.items() if name in given}
    )
    longest = ", ".join(f"{name} ({count:,})" for name, count in sizes.most_common(3))
    return (
        f"Lambda allows a function {_MAX_VARIABLE_BYTES:,} bytes of settings, and {function.name} "
        f"would have about {size:,}. Take {size - _MAX_VARIABLE_BYTES:,} bytes off the longest: "
        f"{longest}."
    )
