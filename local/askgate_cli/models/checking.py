"""The faults of a folder's models: those that a function finds, and those that need DuckDB."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from askgate.masking import Masker
from askgate.toolsets.findings import Findings, Place, Severity
from askgate_acumatica.tools.metrics import books_model
from askgate_cli.models import REVIEW
from askgate_dataverse.tools.metrics import SALES_MODEL
from askgate_sql.metrics.expressions import Group, Name, to_sql
from askgate_sql.metrics.files import FOLDER, ModelFile, operator_files
from askgate_sql.metrics.load import load_models
from askgate_sql.metrics.model import Dataset, Expression, Model, nearest
from askgate_sql.metrics.review import UNREAD, row_expressions, turned_on

# Written like functions, and not in DuckDB's list of them.
_SYNTAX = {"", "case", "cast", "try_cast", "coalesce", "ifnull", "if", "extract", "try", "position"}


def checked_models(folder: Path, masker: Masker, findings: Findings) -> dict[str, Model]:
    """The models of the systems for which the operator has a file, with all that askgate ships."""
    own = operator_files(folder)
    for stray in (path for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml")):
        Place(findings, stray.name).note(f"This file is not read. A model belongs in {FOLDER}/.")
    if not own:
        return {}
    files = [*books_model(is_on=bool(os.environ.get("ACUMATICA_BOOKS"))), SALES_MODEL, *own]
    models = load_models(files, findings)
    if not any(finding.severity is Severity.FAULT for finding in findings):
        _note_needs_of_the_books(models["acumatica"], files, findings)
    with duckdb.connect() as database:
        rows = database.execute("SELECT DISTINCT function_name FROM duckdb_functions()").fetchall()
        functions = {name for (name,) in rows}
        for model in models.values():
            for dataset, expression in _own_expressions(model):
                place = Place(findings, expression.where.file, f"line {expression.where.line}")
                _check_sql(database, functions, expression, place)
                for name in _columns(model, dataset, expression):
                    if masker.hides(name):
                        place.masked(name, "define a metric")
    for file in own:
        if file.path.is_file() and f"# {REVIEW}".encode() in file.path.read_bytes():
            Place(findings, file.name).note(f"It still has guesses that are marked {REVIEW}.")
    names = {file.name for file in own}
    findings.sort(
        key=lambda each: (each.file, _line(each.place)) if each.file in names else ("", 0)
    )
    return {system: model for system, model in models.items() if any(_own_expressions(model))}


def _note_needs_of_the_books(model: Model, files: Sequence[ModelFile], findings: Findings) -> None:
    offered = turned_on(model, files).metrics
    for name, metric in model.metrics.items():
        if name not in offered and not (where := metric.where).is_shipped:
            Place(findings, where.file, f"line {where.line}").note(
                f"{metric.name} builds on the books, so it is offered only with ACUMATICA_BOOKS."
            )


def _own_expressions(model: Model) -> Iterator[tuple[Dataset | None, Expression]]:
    found: list[tuple[Dataset | None, Expression]] = []
    for dataset in model.datasets.values():
        found += [(dataset, expression) for expression in row_expressions(dataset)]
    for step in model.relationships.values():
        found += [(model.datasets.get(step.many), column) for column in step.from_columns]
        found += [(model.datasets.get(step.one), column) for column in step.to_columns]
    for metric in model.metrics.values():
        parts = (metric.expression, *metric.split_by, metric.restarts_yearly)
        found += [(None, expression) for expression in parts if expression]
    return (pair for pair in found if not pair[1].where.is_shipped and pair[1].tree is not UNREAD)


def _check_sql(
    database: duckdb.DuckDBPyConnection, functions: set[str], expression: Expression, place: Place
) -> None:
    for node in expression.tree.find(Group):
        if node.function not in functions | _SYNTAX:
            place.fault(f"There is no function {node.function}.{nearest(node.function, functions)}")
    try:
        database.extract_statements(f"SELECT ({to_sql(expression.tree, lambda name: 'x')})")
    except duckdb.Error as error:
        place.fault(f"This is not DuckDB SQL: {str(error).splitlines()[0].partition(': ')[2]}.")


def _columns(model: Model, dataset: Dataset | None, expression: Expression) -> Iterator[str]:
    """The names that stand for columns, and not for metrics or for listed fields."""
    for name in expression.tree.find(Name):
        owner = model.datasets.get(name.parts[-2].lower()) if name.parts[1:] else dataset
        listed = owner.fields.get(name.parts[-1].lower()) if owner else None
        is_field = listed is not None and listed.expression is not expression
        if not is_field and (dataset or str(name).lower() not in model.metrics):
            yield name.parts[-1]


def _line(place: str) -> int:
    return int(place[5:]) if re.fullmatch(r"line \d+", place) else 0
