"""The only way to a table of the books."""

from askgate.arguments import Arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.tables.source import TableSpec
from askgate_acumatica.arguments import FilterExpression
from askgate_acumatica.books.dac.source import DacSource
from askgate_acumatica.books.dac.tables import TABLES
from askgate_acumatica.books_access import PREFIX, TABLES_OF_PART, tables_of, why_no_books
from askgate_acumatica.system import AcumaticaContext


class BooksSpec(Arguments):
    """A table of the books as an entry of `tables`."""

    books_table: str
    filter_expression: FilterExpression = None


def open_books_table(context: AcumaticaContext, spec: TableSpec) -> DacSource:
    given, settings = BooksSpec.read(spec), context.system.settings
    table = TABLES.get(PREFIX + given.books_table.strip().lower().removeprefix(PREFIX))
    parts = [part for part, names in TABLES_OF_PART.items() if table and table.name in names]
    if refusal := why_no_books(settings, context.caller, *parts):
        raise refusal
    if table is None:
        raise Refusal(
            Code.NOT_EXPOSED,
            f"The books have no table named {given.books_table}.",
            "Use one of booksTables.",
            booksTables=tables_of(settings.acumatica_books),
        )
    return DacSource(context, table).where(given.filter_expression or "")
