"""Processes on Microsoft Dataverse, which stores XAML and knows no YAML."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.literals import text_literal
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import guid_in, read_columns
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.authoring.workflows.process.exporter import read_stored
from askgate_dataverse.authoring.workflows.process.header import engine_of
from askgate_dataverse.authoring.workflows.storage import rows, solutions
from askgate_dataverse.authoring.workflows.storage.apply import apply
from askgate_dataverse.authoring.workflows.storage.outcome import no_yaml_form
from askgate_dataverse.authoring.workflows.storage.storing import explained
from askgate_dataverse.authoring.workflows.symbols.categories import CATEGORIES, KINDS
from askgate_dataverse.authoring.workflows.xaml.element import NoForm

_OTHER_CATEGORIES = {
    1: "a dialog",
    4: "a business process flow",
    5: "a cloud flow",
    6: "a desktop flow",
    7: "an AI flow",
}
# No summary is shorter, which bounds how many can fit in a result.
_MIN_SUMMARY_CHARS = 140
_XAML_AT_ONCE = 25


@dataclass(frozen=True)
class WorkflowTable:
    api: WebApi

    async def apply(
        self, yaml: str, solution: str | None, *, activate: bool, dry_run: bool
    ) -> Mapping[str, Any]:
        return await apply(self.api, yaml, solution, activate=activate, dry_run=dry_run)

    async def export(self, name_or_id: str, *, as_yaml: bool) -> str:
        row = await rows.find(self.api, name_or_id)
        if not as_yaml:
            if not row.get("xaml"):
                raise _not_classic(row, "and has no XAML")
            return str(row["xaml"])
        if row["category"] not in KINDS:
            raise no_yaml_form(row["name"], [f"It is {_category(row)}."])
        stored = read_stored(row, await solutions.message_of(self.api, row))
        if stored.reasons:
            raise no_yaml_form(row["name"], stored.reasons)
        names = await together(*map(self._unique_name, stored.reading.children))
        polymorphic = await self._polymorphic(stored.reading.entity, set(stored.reading.related))
        try:
            return stored.yaml(dict(filter(None, names)), polymorphic)
        except NoForm as reason:
            raise no_yaml_form(row["name"], [str(reason)]) from None

    async def _polymorphic(self, table: str, lookups: set[str]) -> set[str]:
        """Those of the lookups that are not known to point to one table only."""
        if not lookups:
            return lookups
        try:
            columns = await read_columns(self.api.within(0.5), table, options=False)
        except Refusal:
            return lookups  # Naming the table is never wrong.
        return lookups - {c["LogicalName"] for c in columns if len(c.get("Targets") or ()) == 1}

    async def _unique_name(self, process_id: str) -> tuple[str, str] | None:
        found = await rows.definitions(self.api, f"workflowid eq {process_id}")
        if not found or guid_in(name := found[0]["name"]):
            return None
        return (process_id, name) if len(await rows.named(self.api, name)) == 1 else None

    async def summaries(self, kind: str | None, entity: str | None) -> tuple[list[Json], int]:
        """The first summaries by name, and how many there are in all."""
        categories = [CATEGORIES[kind]] if kind else KINDS
        filters = ["(" + " or ".join(f"category eq {one}" for one in categories) + ")"]
        filters += [f"primaryentity eq {text_literal(entity)}"] if entity else []
        found = await rows.definitions(self.api, *filters)
        found.sort(key=lambda row: (row["name"].casefold(), row["workflowid"]))
        # Counting steps takes each one's XAML, so it stops at what fits in size and in time.
        fitting = self.api.context.platform.settings.max_result_chars // _MIN_SUMMARY_CHARS + 1
        time_to_stop = self.api.context.deadline.share(0.6)
        summaries: list[Json] = []
        for start in range(0, min(len(found), fitting), _XAML_AT_ONCE):
            if summaries and not time_to_stop.remaining:
                break
            batch = found[start : start + _XAML_AT_ONCE]
            ids = " or ".join(f"workflowid eq {row['workflowid']}" for row in batch)
            whole = await rows.definitions(self.api, f"({ids})", select="workflowid,xaml")
            xaml = {row["workflowid"]: row.get("xaml") for row in whole}
            summaries += [_summary(row | {"xaml": xaml.get(row["workflowid"])}) for row in batch]
        return summaries, len(found)

    async def set_state(self, name_or_id: str, activated: bool) -> Json:
        row = await rows.find(self.api, name_or_id)
        if row["category"] not in KINDS:
            raise _not_classic(row, "not a classic workflow, a business rule or an action")
        if rows.is_activated(row) != activated:
            try:
                await rows.set_state(self.api, row["workflowid"], activated)
            except ServerRefusal as refusal:
                raise explained(refusal) from None
        return _summary(row | {"statecode": int(activated)})


def _summary(row: Json) -> Json:
    kind = KINDS[row["category"]]
    return {
        "id": row["workflowid"],
        "name": row["name"],
        "kind": kind,
        "entity": row.get("primaryentity") or "none",
        "mode": engine_of(row) if kind == "workflow" else None,
        "state": "activated" if rows.is_activated(row) else "draft",
        "unsupportedSteps": read_stored(row).unsupported_steps,
    }


def _category(row: Json) -> str:
    category = row["category"]
    return _OTHER_CATEGORIES.get(category, f"a process of category {category}")


def _not_classic(row: Json, why: str) -> Refusal:
    return Refusal(
        Code.UNSUPPORTED_PROCESS,
        f"'{row['name']}' is {_category(row)}, {why}.",
        "Tell the user to open it in its own designer.",
    )
