"""Toolsets as endpoints, for the function whose connectors they use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic

from askgate.context import SystemT
from askgate.masking import Masker
from askgate.tools import READ_ONLY, Endpoint, Tool
from askgate.toolsets.binding import BoundTool
from askgate.toolsets.connector import Connector, Plan, Variable
from askgate.toolsets.library import Library, SavedTool
from askgate.toolsets.permissions import EVERYONE, Access
from askgate.toolsets.signature import Argument, SearchTarget, read_signature
from askgate.toolsets.values import SavedArguments, arguments_model


@dataclass(frozen=True)
class Publisher(Generic[SystemT]):
    """The maker of endpoints from a library of toolsets.

    It adds to the library's findings, which the caller must look at before serving.
    """

    library: Library
    connectors: Mapping[str, Connector[SystemT]]
    masker: Masker
    instructions: str
    on_acumatica: bool

    @property
    def access(self) -> Access:
        return Access(self.library.permissions, logins_ignore_case=self.on_acumatica)

    def endpoints(self) -> dict[str, Endpoint[SystemT]]:
        return {
            toolset.path: Endpoint(
                name=f"askgate-{toolset.key}",
                instructions=f"{toolset.description}\n{self.instructions}".strip(),
                tools=[tool for saved in toolset.tools if (tool := self._tool(saved))],
            )
            for toolset in self.library.toolsets
            if toolset.on_acumatica == self.on_acumatica
        }

    def _tool(self, saved: SavedTool) -> Tool[SystemT, SavedArguments] | None:
        query = saved.query
        if not (plan := self.connectors[query.connector_type](query)):
            return None
        for use in plan.uses:
            if self.masker.hides(use.column):
                use.place.masked(use.column, use.purpose)
        signature = self._signature(saved, plan)
        members = self._members(saved, plan)
        return Tool(
            name=saved.entry.name,
            description=saved.entry.description or query.file.description or saved.entry.name,
            hints=READ_ONLY,
            arguments=arguments_model({name: each.input for name, each in signature.items()}),
            run=BoundTool(plan, signature, query.file.query_search_fields),
            guard=partial(self.access.refusal, query.key, members, plan.entity),
            unlogged=frozenset(
                name for name, each in signature.items() if self.masker.hides(each.target.field)
            ),
        )

    def _signature(self, saved: SavedTool, plan: Plan[SystemT]) -> dict[str, Argument]:
        """A masked filter or search field is not derived. A declared one is reported."""
        signature = read_signature(saved, plan, self.library.fields_of(plan.entity))
        for name, argument in list(signature.items()):
            target = argument.target
            if isinstance(target, Variable) or not self.masker.hides(target.field):
                continue
            if saved.entry.input_schema is None:
                del signature[name]
            else:
                use = "search" if isinstance(target, SearchTarget) else "filter"
                argument.place.masked(target.field, use)
        return signature

    def _members(self, saved: SavedTool, plan: Plan[SystemT]) -> list[str] | None:
        key, permissions = saved.query.key, self.library.permissions
        if screens := self.library.apps_by_screen(key):
            members = permissions.query_members(key, screens)
            why = (
                f"permissions.json gives nobody the level that {key} needs on {', '.join(screens)}"
            )
        elif self.on_acumatica and permissions.restricts("endpoints"):
            # Acumatica has no such screens, so being listed for the endpoint is the grant.
            return [EVERYONE]
        else:
            missing = "permissions.json has no endpoints, and " if self.on_acumatica else ""
            members, why = None, f"{missing}no screen exposes {key}"
        who = "Only administrators" if permissions.administrators else "Nobody"
        if not members:
            saved.place.note(f"{who} can use it: {why}.")
        elif plan.entity is not None and not permissions.entity_members(plan.entity):
            saved.place.note(f'{who} can use it: entities lacks "{plan.entity}".')
        return members
