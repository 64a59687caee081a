"""From YAML files to each system's model, with every fault and its line."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from askgate import yaml_document
from askgate.tables.schema import Meaning, Role
from askgate.toolsets.findings import Findings, Place
from askgate.yaml_document import Node, Problems
from askgate_sql.metrics import expressions
from askgate_sql.metrics.files import ModelFile
from askgate_sql.metrics.model import (
    Balance,
    Check,
    Dataset,
    Expression,
    Field,
    Metric,
    Model,
    Relationship,
    Where,
)
from askgate_sql.metrics.review import UNREAD, faults_of
from askgate_sql.metrics.times import MOST_PERIODS, Axis

SYSTEMS = ("acumatica", "dataverse")
MAX_DEFINITIONS = 500
NAME = r"[^\W\d]\w{0,63}"
# The required keys of each kind of definition, and then the others.
KEYS = {
    "model": ((), ("datasets", "relationships", "metrics", "checks", "description")),
    "dataset": (
        ("name", "source"),
        (
            *("primary_key", "filter", "date", "period", "as_of", "periods_per_year", "calendar"),
            *("fields", "description"),
        ),
    ),
    "field": (("name",), ("expression", "description", "key", "currency", "role", "labels")),
    "relationship": (("name", "from", "to", "from_columns", "to_columns"), ("description",)),
    "metric": (
        ("name", "expression"),
        ("description", "split_by", "balance", "restarts_yearly", "drills_to"),
    ),
    "check": (("name", "metric", "equals"), ("filter", "dates", "periods", "description")),
}
# Apache Ossie's keys that mean nothing here.
IGNORED_KEYS = (
    *("ai_context", "custom_extensions", "unique_keys", "dimension", "label", "datatype"),
    *("version", "dialects", "vendors"),
)
_DIALECTS = ("DUCKDB", "OSSIE_SQL_2026", "ANSI_SQL")
_NONE = "none"


def load_models(files: Sequence[ModelFile], findings: Findings) -> dict[str, Model]:
    """A model for each system. Files that are off are read only if the others build on them."""
    on = [file for file in files if not file.is_off]
    models = _load(on, faults := Findings())
    if faults and len(on) < len(files):
        with_all = _load(files, remaining := Findings())
        if len(remaining) <= len(faults):
            models, faults = with_all, remaining
    findings += faults
    return models


def _load(files: Sequence[ModelFile], findings: Findings) -> dict[str, Model]:
    """Shipped files come first, so that the operator's replace them."""
    models = {system: Model() for system in SYSTEMS}
    is_whole = True
    for file in sorted(files, key=lambda file: not file.is_shipped):
        problems = Problems()
        root = _document(file.path, problems)
        is_whole &= root is not None and _Reader(file).read(root, models)
        for error in problems.errors():
            line = f"line {error['at']['line']}" if "at" in error else ""
            Place(findings, file.name, line).fault(error["message"])
    # Without one of the files, names in the others would be blamed for nothing.
    for model in models.values() if is_whole else ():
        for where, problem in faults_of(model):
            Place(findings, where.file, f"line {where.line}").fault(problem)
    return models


def _document(path: Path, problems: Problems) -> Node | None:
    try:
        if path.stat().st_size > yaml_document.MAX_BYTES:
            problems.add("A model's file may have 1 MiB at most.")
            return None
        content = path.read_bytes()
        return yaml_document.parse(content.decode(json.detect_encoding(content)), problems)
    except OSError as error:
        problems.add(f"Cannot read this file: {error.strerror}.")
    except UnicodeDecodeError as error:
        at = yaml_document.TextPosition(error.object.count(b"\n", 0, error.start) + 1, 1)
        problems.add("This is not UTF-8 text. Save the file as UTF-8.", at)
    return None


@dataclass(frozen=True)
class _Reader:
    """A definition with a fault is still kept, so that those which use it raise no more."""

    file: ModelFile

    def read(self, root: Node, models: dict[str, Model]) -> bool:
        """False if the file names no system."""
        if not _has_keys(root, "model", "system", "name", "semantic_model"):
            return False
        if root["system"].is_null:
            root.error(f"The file must name its system: {' or '.join(SYSTEMS)}.")
        if (system := root["system"].one_of(SYSTEMS)) is None:
            return False
        wrapped = (p for p in _listed(root["semantic_model"]) if _has_keys(p, "model", "name"))
        for part in (root, *wrapped):
            self._add(part, models[system])
        return True

    def _add(self, part: Node, model: Model) -> None:
        whole = [node for node in part["datasets"].items() if not self._extends(node, model)]
        datasets = dict(self._named(whole, "dataset", model.datasets))
        model.datasets.update({name: self._dataset(node) for name, node in datasets.items()})
        for name, node in self._named(
            part["relationships"].items(), "relationship", model.relationships
        ):
            model.relationships[name] = self._relationship(node)
        only = next(iter(datasets)) if len(datasets) == 1 else None
        for name, node in self._named(part["metrics"].items(), "metric", model.metrics):
            model.metrics[name] = self._metric(node, only)
        for name, node in self._named(part["checks"].items(), "check", model.checks):
            model.checks[name] = self._check(node)

    def _extends(self, node: Node, model: Model) -> bool:
        """Without a source, a shipped dataset's name only adds fields to it, or replaces some."""
        if not isinstance(node.value, dict) or "source" in node or "name" not in node:
            return False
        shipped = model.datasets.get(name := _text(node["name"]).lower())
        if not (shipped and shipped.where.is_shipped):
            return False
        if node.has_keys(("name", "fields"), ()):
            model.datasets[name] = replace(shipped, fields={**shipped.fields, **self._fields(node)})
        return True

    def _fields(self, dataset: Node) -> dict[str, Field]:
        listed = self._named(dataset["fields"].items(), "field", {})
        return {name: self._field(each) for name, each in listed}

    def _named(
        self, nodes: Sequence[Node], kind: str, known: dict[str, Any]
    ) -> Iterator[tuple[str, Node]]:
        taken = {name: each.where for name, each in known.items()}
        for node in nodes:
            if not _has_keys(node, kind) or not (name := _text(node["name"])):
                continue
            if kind != "check" and not re.fullmatch(NAME, name):
                node["name"].error("A name has letters, digits and _ only, and 64 at most.")
            first = taken.get(name.lower())
            if first and (self.file.is_shipped or not first.is_shipped):
                node["name"].error(f"The {kind} {name} is also defined in {first}.")
                continue
            taken[name.lower()] = self._where(node)
            if len(taken) > MAX_DEFINITIONS:
                node.error(f"There may be {MAX_DEFINITIONS} {kind}s at most.")
                return
            yield name.lower(), node

    def _dataset(self, node: Node) -> Dataset:
        axes: tuple[Axis, ...] = get_args(Axis)
        source = node["source"]
        return Dataset(
            _text(node["name"]),
            _plain(source) if isinstance(source.value, dict) else _text(source),
            self._where(node),
            _text(node["description"]),
            self._columns(node["primary_key"]),
            self._expression(node["filter"]),
            {axis: time for axis in axes if (time := self._column(node[axis]))},
            node["as_of"].one_of(["now"]) is not None,
            node["periods_per_year"].integer(range(1, MOST_PERIODS + 1)) or 12,
            _text(node["calendar"]).lower() or None,
            self._fields(node),
        )

    def _field(self, node: Node) -> Field:
        name, role = _text(node["name"]), node["role"].one_of([*Role, _NONE])
        own_column = Expression(name, expressions.Name((name,)), self._where(node))
        ends_currency = _text(node["currency"]).lower() == _NONE
        labels = [
            (_text(label), meaning)
            for word, listed in node["labels"].entries().items()
            if (meaning := replace(listed, value=word).one_of(list(Meaning)))
            for label in _listed(listed)
        ]
        return Field(
            name,
            self._expression(node["expression"]) or own_column,
            _text(node["description"]),
            self._column(node["key"]),
            None if ends_currency else self._column(node["currency"]),
            ends_currency,
            Role(role) if role and role != _NONE else None,
            role == _NONE,
            tuple(labels),
        )

    def _relationship(self, node: Node) -> Relationship:
        name, many, one = (_text(node[key]) for key in ("name", "from", "to"))
        columns = self._columns(node["from_columns"]), self._columns(node["to_columns"])
        if all(columns) and len(columns[0]) != len(columns[1]):
            node["to_columns"].error("from_columns and to_columns must be equally long.")
        for key in ("from_columns", "to_columns"):
            if node[key].value == []:
                node[key].error(f"{key} needs a column.")
        return Relationship(name, many.lower(), one.lower(), *columns, self._where(node))

    def _metric(self, node: Node, only_dataset: str | None) -> Metric:
        balance: Balance | None = node["balance"].one_of(get_args(Balance))
        if "restarts_yearly" in node and balance != "carried":
            node["restarts_yearly"].key_error("restarts_yearly needs `balance: carried`.")
        return Metric(
            _text(node["name"]),
            self._expression(node["expression"]) or Expression("", UNREAD, self._where(node)),
            _text(node["description"]),
            self._columns(node["split_by"]),
            balance,
            self._expression(node["restarts_yearly"]),
            _text(node["drills_to"]),
            only_dataset,
        )

    def _check(self, node: Node) -> Check:
        name, metric = _text(node["name"]), _text(node["metric"])
        scope = (_text(node[key]) or None for key in ("filter", "dates", "periods"))
        return Check(name, metric, node["equals"].number() or Decimal(0), self._where(node), *scope)

    def _columns(self, node: Node) -> tuple[Expression, ...]:
        return tuple(filter(None, map(self._column, _listed(node))))

    def _column(self, node: Node) -> Expression | None:
        """Where a column is expected, its name needs no quotes even if it is a keyword."""
        if isinstance(node.value, str) and re.fullmatch(NAME, name := node.value.strip()):
            return Expression(name, expressions.Name((name,)), self._where(node))
        return self._expression(node)

    def _expression(self, node: Node) -> Expression | None:
        node = _in_our_dialect(node) if "dialects" in node else node
        if (text := node.text()) is None:
            return None
        try:
            tree = expressions.parse(text)
        except expressions.ExpressionError as error:
            is_cut = text.count("(") > text.count(")")
            hint = " Inside {braces}, an expression with a comma needs quotes." * is_cut
            node.error(f"{error}{hint}")
            tree = UNREAD
        return Expression(" ".join(text.split()), tree, self._where(node))

    def _where(self, node: Node) -> Where:
        return Where(self.file.name, node.at.line, self.file.is_shipped)


def _has_keys(node: Node, kind: str, *further: str) -> bool:
    required, optional = KEYS[kind]
    ignored = [key for key in IGNORED_KEYS if key in node]
    return node.has_keys(required, (*further, *optional, *ignored))


def _text(node: Node) -> str:
    return (node.text() or "").strip()


def _listed(node: Node) -> list[Node]:
    """One item needs no brackets."""
    return node.items() if node.is_null or isinstance(node.value, list) else [node]


def _plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(each) for key, each in node.value.items()}
    return list(map(_plain, node.value)) if isinstance(node.value, list) else node.value


def _in_our_dialect(node: Node) -> Node:
    given = {
        _text(each["dialect"]).upper() or "ANSI_SQL": each for each in node["dialects"].items()
    }
    for dialect in _DIALECTS:
        if dialect in given and not given[dialect]["expression"].is_null:
            return given[dialect]["expression"]
    node.error("The expression needs the dialect ANSI_SQL or DUCKDB.")
    return replace(node, value=None)
