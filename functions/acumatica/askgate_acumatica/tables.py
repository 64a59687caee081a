"""Everything in Acumatica that SQL can name as a table."""

from dataclasses import dataclass

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.tables.source import TableSource, TableSpec
from askgate_acumatica.arguments import InquirySpec
from askgate_acumatica.books_access import is_books_name
from askgate_acumatica.inquiries.query import prepare_query
from askgate_acumatica.inquiries.source import InquirySource
from askgate_acumatica.system import AcumaticaContext

# Each key that can name a table, with those that may go with it.
_KEYS = {
    "inquiryName": ("filterExpression", "parameters"),
    "entityName": ("filterExpression", "expand"),
    "dataset": (),
}


@dataclass(frozen=True)
class AcumaticaCatalogue:
    """The catalogue of the analyze tool and its worker. A bare name is an inquiry's."""

    context: AcumaticaContext

    def spec_for(self, name: str) -> TableSpec:
        if self.context.system.settings.acumatica_books and is_books_name(name):
            return {"booksTable": name}
        return {"inquiryName": name}

    async def open(self, spec: TableSpec) -> TableSource:
        if "booksTable" in spec:
            from askgate_acumatica.books.dac.gate import open_books_table

            return open_books_table(self.context, spec)
        _refuse_unknown_keys(spec)
        if "entityName" in spec:
            from askgate_acumatica.entities.reading.tables import open_entity_table

            return await open_entity_table(self.context, spec)
        given = InquirySpec.read(spec)
        query = await prepare_query(
            self.context, given.inquiry_name, given.filter_expression, given.parameters
        )
        return InquirySource(self.context, query)


def _refuse_unknown_keys(spec: TableSpec) -> None:
    accepted = list(dict.fromkeys(key for name, more in _KEYS.items() for key in (name, *more)))
    if unknown := [key for key in spec if key not in accepted]:
        forms = (
            f"{name} (with {' and '.join(more)})" if more else name for name, more in _KEYS.items()
        )
        raise Refusal(
            Code.UNKNOWN_ARGUMENTS,
            f"A table has no key named {', '.join(unknown)}.",
            f"Give one of these: {', '.join(forms)}.",
            unknown=unknown,
            accepted=accepted,
        )
