"""What it takes to bring an environment to a document. Nothing is ever deleted."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from askgate.caveats import Caveat, WarningCode
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.authoring.schema import rules
from askgate_dataverse.authoring.schema.definitions import Environment
from askgate_dataverse.authoring.schema.model import (
    Choice,
    Column,
    ManyToMany,
    Options,
    Schema,
    Table,
)
from askgate_dataverse.authoring.schema.requests import Edit, Post, Requests


@dataclass(frozen=True)
class SchemaWrite:
    """One write. `publishes` is the "table T" or "choice N" that must be published after it."""

    text: str
    request: Post | Edit
    publishes: str | None = None


@dataclass(frozen=True)
class Change:
    text: str
    steps: Sequence[SchemaWrite]


@dataclass
class Plan:
    requests: Requests
    changes: list[Change] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    warnings: list[Caveat] = field(default_factory=list)

    def summary(self) -> Json:
        changes = [change.text for change in self.changes]
        lists = {"changes": changes, "extras": self.extras, "rejections": self.rejections}
        return lists | ({"warnings": self.warnings} if self.warnings else {})


def make_plan(schema: Schema, environment: Environment) -> Plan:
    planner = _Planner(schema, environment)
    for choice in schema.choices.values():
        planner.choice(choice)
    columns = [(t.name, column) for t in schema.tables.values() for column in planner.table(t)]
    plain = [entry for entry in columns if not entry[1].computed]
    for table, column in sorted(plain, key=lambda entry: bool(entry[1].targets)):
        planner.column(table, column)
    for link in schema.many_to_many.values():
        planner.many_to_many(link)
    for table, column in _used_before_user([entry for entry in columns if entry[1].computed]):
        planner.column(table, column)
    planner.unmentioned()
    return planner.plan


def _used_before_user(computed: list[tuple[str, Column]]) -> list[tuple[str, Column]]:
    """Dataverse refuses a formula that names a column which does not exist yet."""
    places: dict[str, list[int]] = {}
    for place, (_, column) in enumerate(computed):
        places.setdefault(column.name, []).append(place)
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(computed)), ()))
    for place, (_, column) in enumerate(computed):
        words = set(re.findall(r"\w+", str(column.settings[str(column.computed)]).lower()))
        order.add(place, *(used for word in words - {column.name} for used in places.get(word, ())))
    try:
        order.prepare()
    except CycleError:
        # Tables may share column names, so this need not be a real circle. The server decides.
        return computed
    ordered = []
    while ready := sorted(order.get_ready()):
        ordered += [computed[place] for place in ready]
        order.done(*ready)
    return ordered


class _Planner:
    def __init__(self, schema: Schema, environment: Environment) -> None:
        self._schema = schema
        self._environment = environment
        solution = environment.solution["uniquename"] if environment.solution else None
        self._requests = Requests(environment.language, solution)
        self.plan = Plan(self._requests)
        self.plan.rejections += rules.against_document(schema, environment)

    def choice(self, wanted: Choice) -> None:
        title = f"choice {wanted.name}"
        definition = self._environment.option_sets.get(wanted.name)
        if definition is None:
            self._create(title, self._requests.create_choice(wanted))
            return
        stored = self._environment.choice(wanted.name)
        if stored is None:
            self._rejected(title, ["it exists, and is not a list of options"])
            return
        steps = []
        if settings := rules.differences(wanted.settings, stored.settings):
            edit = self._requests.update_choice(definition, settings)
            steps.append(SchemaWrite(f"set {', '.join(settings)} of {title}", edit, title))
        owner = {"OptionSetName": definition["Name"]}
        relabelled, added = self._options(title, owner, wanted.options, stored.options, definition)
        self._change(f"update {title}", steps + relabelled)
        for step in added:
            self._change(step.text, [step])

    def table(self, wanted: Table) -> list[Column]:
        """Returns the columns that are left to plan."""
        title = f"table {wanted.name}"
        if self._environment.is_intersect(wanted.name):
            self._rejected(title, ["it is the intersect table of a many-to-many"])
            return []
        stored = self._environment.tables.get(wanted.name)
        columns = self._free_columns(wanted, stored)
        if stored is None:
            primary = wanted.primary_name
            if not self._rejected_as_new(wanted.name, primary):
                self._create(title, self._requests.create_table(wanted))
            return columns
        rejected = self._rejected(title, rules.against_table_update(wanted, stored))
        if not rejected and (settings := rules.differences(wanted.settings, stored.settings)):
            edit = self._requests.update_table(wanted.name, settings)
            self._change(f"update {title}", [SchemaWrite(f"update {title}", edit, title)])
        mentioned = {wanted.primary_name.name, *wanted.columns}
        self._extras(f"column {wanted.name}.", stored.columns.keys() - mentioned)
        same_primary = wanted.primary_name.name == stored.primary_name.name
        return [wanted.primary_name, *columns] if same_primary else columns

    def column(self, table: str, wanted: Column) -> None:
        stored = self._environment.tables.get(table)
        if stored and wanted.name in stored.attributes:
            self._update_column(stored, wanted)
        elif not self._rejected_as_new(table, wanted):
            self._create_column(table, wanted)

    def many_to_many(self, link: ManyToMany) -> None:
        title = f"many-to-many {link.name}"
        reasons = rules.against_many_to_many(link, self._schema, self._environment)
        if not self._rejected(title, reasons) and link.name not in self._environment.many_to_many:
            self._create(title, self._requests.create_many_to_many(link))

    def unmentioned(self) -> None:
        schema, environment = self._schema, self._environment
        tables = {name for name in environment.index if not environment.is_intersect(name)}
        self._extras("choice ", environment.option_sets.keys() - schema.choices.keys())
        self._extras("table ", tables - schema.tables.keys())
        self._extras("relationship ", environment.many_to_many.keys() - schema.many_to_many.keys())
        self.plan.extras.sort()

    def _free_columns(self, wanted: Table, stored: Table | None) -> list[Column]:
        """Rejects the columns whose names Dataverse takes for columns of its own."""
        taken = {wanted.primary_id}
        taken.update(name for column in wanted.columns.values() for name in column.companions)
        if stored:
            made = {stored.primary_name.name, *stored.columns}
            taken = (taken | stored.attributes.keys()) - made
        for name in (wanted.primary_name.name, *wanted.columns):
            if name in taken:
                reason = "Dataverse uses this name for a column that it generates"
                self._rejected(f"column {wanted.name}.{name}", [reason])
        return [column for column in wanted.columns.values() if column.name not in taken]

    def _create_column(self, table: str, column: Column) -> None:
        kind, requests = column.type, self._requests
        if kind == "lookup":
            [target] = column.targets
            known = self._environment.index.get(target)
            key = known["PrimaryIdAttribute"] if known else self._schema.tables[target].primary_id
            kind, request = f"lookup to {target}", requests.create_lookup(table, column, key)
        elif kind == "customer":
            request = requests.create_customer(table, column)
        else:
            request = requests.create_column(table, column)
        title = f"column {table}.{column.name}"
        steps = [SchemaWrite(f"create {title}", request)]
        if column.computed:
            self._warn_of_formula(title, column.computed)
        if column.settings.get("primary"):
            edit = requests.update_column(table, column, {"primary": True})
            steps.append(SchemaWrite(f"set primary of {title}", edit, f"table {table}"))
        self._change(f"create {title} ({kind})", steps)

    def _update_column(self, owner: Table, wanted: Column) -> None:
        table = owner.name
        title = f"column {table}.{wanted.name}"
        publishes = f"table {table}"
        stored = owner.columns.get(wanted.name, owner.primary_name)
        if self._rejected(title, rules.against_column_update(wanted, stored)):
            return
        steps = []
        if settings := rules.differences(wanted.settings, stored.settings):
            edit = self._requests.update_column(table, wanted, settings)
            steps.append(SchemaWrite(f"set {', '.join(settings)} of {title}", edit, publishes))
        if wanted.computed and wanted.computed in settings:
            self._warn_of_formula(title, wanted.computed)
        if wanted.options is not None:
            names = {"EntityLogicalName": table, "AttributeLogicalName": wanted.name}
            option_set = owner.attributes[wanted.name]["OptionSet"]
            for found in self._options(
                title, names, wanted.options, stored.options or {}, option_set
            ):
                steps += found
        self._change(f"update {title}", steps)

    def _options(
        self, title: str, owner: Json, wanted: Options, stored: Options, option_set: Json
    ) -> tuple[list[SchemaWrite], list[SchemaWrite]]:
        """The steps that relabel options, and those that add options."""
        definitions = {option["Value"]: option for option in option_set["Options"]}
        table = owner.get("EntityLogicalName")
        publishes = f"table {table}" if table else title
        relabelled, added = [], []
        for value, label in wanted.items():
            if value not in stored:
                post = self._requests.add_option(owner, value, label)
                added.append(
                    SchemaWrite(f"add option {value} ({label}) to {title}", post, publishes)
                )
            elif stored[value] != label:
                post = self._requests.relabel_option(owner, definitions[value], label)
                relabelled.append(
                    SchemaWrite(f"relabel option {value} of {title}", post, publishes)
                )
        name = title.partition(" ")[2]
        self.plan.extras += [f"option {name}.{value}" for value in stored if value not in wanted]
        return relabelled, added

    def _warn_of_formula(self, title: str, kind: str) -> None:
        problem = (
            f"{title}: Microsoft does not support defining a {kind} column by code. Dataverse may "
            "refuse it or never compute it."
        )
        remedy = "Open it in Power Apps afterwards."
        self.plan.warnings.append(Caveat(WarningCode.COMPUTED_COLUMN, problem, remedy))

    def _create(self, title: str, request: Post) -> None:
        self._change(f"create {title}", [SchemaWrite(f"create {title}", request)])

    def _change(self, text: str, steps: list[SchemaWrite]) -> None:
        if steps:
            self.plan.changes.append(Change(text, steps))

    def _rejected_as_new(self, table: str, column: Column) -> bool:
        reasons = rules.against_new_column(table, column, self._schema, self._environment)
        return self._rejected(f"column {table}.{column.name}", reasons)

    def _rejected(self, title: str, reasons: Iterable[str]) -> bool:
        rejections = [f"{title}: {reason}" for reason in reasons]
        self.plan.rejections += rejections
        return bool(rejections)

    def _extras(self, start: str, names: Iterable[str]) -> None:
        self.plan.extras += [start + name for name in names if self._schema.owns(name)]
