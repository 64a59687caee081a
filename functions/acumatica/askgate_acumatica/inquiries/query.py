"""A checked question to one inquiry."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from askgate.advice import CONDITION_IN_SQL, Remedy
from askgate.arguments import is_blank
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal, UpstreamFailure
from askgate.masking import refuse_masked_use
from askgate.odata.filters import parse_filter, printed
from askgate.odata.tree import Condition, columns_of
from askgate_acumatica.inquiries.catalogue import naming_inquiry, open_inquiry
from askgate_acumatica.inquiries.filtering.hints import check_prefixes
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.masks import masked_columns, masked_parameters
from askgate_acumatica.inquiries.parameters import Binding, bind, read_values
from askgate_acumatica.inquiries.schema.date_columns import as_declared
from askgate_acumatica.odata import Rejected, Source
from askgate_acumatica.system import AcumaticaContext

# Acumatica reports a mistake in a filter as HTTP 500, so only its words tell one from an outage.
_FILTER_MISTAKE = re.compile(
    "unknown function|could not find a property|unrecognized '|incompatible types|syntax error"
    "|virtual field",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Query:
    """An inquiry with its filter, and with its `binding` if it has parameters.

    A `confined` one is a saved tool's, whose caller may learn nothing of rows outside the filter.
    """

    inquiry: Inquiry
    filter: Condition | None = None
    binding: Binding | None = None
    confined: bool = False

    @property
    def source(self) -> Source:
        # The plain entity set would run without values, and give plausible rows.
        if self.inquiry.function is not None:
            assert self.binding is not None
            return Source.function(self.inquiry.function, self.binding.literals)
        return Source.entity_set(self.inquiry.entity_set)

    @property
    def filter_text(self) -> str:
        """In the types that Acumatica declares."""
        dates = {column.name for column in self.inquiry.columns if column.declared_as_time}
        return printed(self.filter and as_declared(self.filter, dates))

    def warnings(self, time_zone: str) -> list[Caveat]:
        top, filtered = self.inquiry.select_top, columns_of(self.filter)
        in_doubt = [c.name for c in self.inquiry.columns if c.may_be_date and c.name in filtered]
        return [
            *([_select_top(top)] if top else []),
            *(_may_be_date(name, time_zone) for name in in_doubt if time_zone != "UTC"),
        ]


async def prepare_query(
    context: AcumaticaContext,
    inquiry_name: str,
    filter_text: str | None,
    parameters: str | Mapping[str, Any] | None,
    filter_values: Mapping[str, object] | None = None,
) -> Query:
    """`filter_values` fills the placeholders of a saved tool's filter."""
    inquiry = await open_inquiry(context, inquiry_name)
    with naming_inquiry(inquiry.name):
        binding = _bind(inquiry, parameters, context.platform.settings.known_zone)
        if binding:
            probing = masked_parameters(inquiry, context.platform.masker)
            refuse_masked_use(probing.intersection(binding.applied), "filter")
        kinds = {column.name: column.kind for column in inquiry.columns}
        zone = context.platform.settings.zone
        parsed = parse_filter(
            filter_text or "", kinds, filter_values, zone=zone, check=check_prefixes
        )
        masked = masked_columns(inquiry, context.platform.masker)
        refuse_masked_use(columns_of(parsed) & masked, "filter")
        if calculated := calculated_among(inquiry, columns_of(parsed)):
            raise Refusal(
                Code.INVALID_FILTER,
                f"Acumatica cannot filter by a calculated column: {', '.join(calculated)}.",
                ["Filter by the stored columns in filterableFields.", CONDITION_IN_SQL],
                filterExpression=filter_text,
                calculatedColumns=calculated,
                filterableFields=stored_columns(context, inquiry),
            )
        return Query(inquiry, parsed, binding, confined=filter_values is not None)


def calculated_among(inquiry: Inquiry, names: Collection[str]) -> list[str]:
    return [column.name for column in inquiry.columns if column.calculated and column.name in names]


def stored_columns(context: AcumaticaContext, inquiry: Inquiry) -> list[str]:
    """The columns that a call may filter and sort by."""
    masked = masked_columns(inquiry, context.platform.masker)
    return [c.name for c in inquiry.columns if not c.calculated and c.name not in masked]


def _bind(
    inquiry: Inquiry, given: str | Mapping[str, Any] | None, zone: tzinfo | None
) -> Binding | None:
    if inquiry.function is not None:
        return bind(inquiry.parameters, given, zone)
    if given is not None and not all(map(is_blank, read_values(given).values())):
        raise Refusal(
            Code.NOT_PARAMETERIZED,
            "This inquiry has no parameters, so Acumatica would ignore these values.",
            ["Call again without `parameters`.", Remedy("Narrow the rows with {filter}.")],
        )
    return None


def explained(query: Query, failure: UpstreamFailure) -> Refusal:
    if not isinstance(failure, Rejected):
        if failure.code == Code.UPSTREAM_BAD_REPLY and query.filter_text:
            advice = [
                "Acumatica does this when a filter names a formula or aggregate column, or joins "
                "two startswith() by `or`. Simplify the filter, or try again shortly.",
                CONDITION_IN_SQL,
            ]
            return UpstreamFailure(failure.reason, advice, code=failure.code, **failure.details)
        return failure
    if failure.status == 403:
        problem = "This user has no rights on the inquiry in Acumatica."
        return Refusal(Code.ACCESS_DENIED, problem, "Ask the administrator for access.")
    if query.filter_text and _FILTER_MISTAKE.search(failure.message):
        return Refusal(
            Code.INVALID_FILTER,
            "Acumatica rejected the filter, and the query did not run.",
            "Correct the filter as acumaticaMessage says.",
            filterExpression=query.filter_text,
            **failure.details,
        )
    if query.binding and failure.status in (400, 404, 500):
        return Refusal(
            Code.PARAMETERIZED_INQUIRY_FAILED,
            failure.problem,
            "Check the values against `parameters`. If they are right, try again shortly.",
            parameters=[parameter.described() for parameter in query.inquiry.parameters],
            **failure.details,
        )
    return failure


def _select_top(rows: int) -> Caveat:
    return Caveat(
        WarningCode.SELECT_TOP,
        f"The inquiry's design has Select Top {rows:,}, so Acumatica may leave out "
        f"every row after the first {rows:,}.",
        "Tell the user that rows may be missing. The administrator can clear Select Top.",
    )


def _may_be_date(name: str, time_zone: str) -> Caveat:
    return Caveat(
        WarningCode.DATE_OR_TIME,
        f"Acumatica does not say whether {name} holds dates or times. The filter took "
        f"it for times, whose days are those of {time_zone}.",
        "If its values are all UTC midnights, they are dates. Then filter with bounds "
        "such as 2026-03-04T00:00:00Z.",
        column=name,
    )
