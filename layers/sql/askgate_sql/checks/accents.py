"""`accents_differ`: texts such as Málaga and Malaga, which may or may not be one thing."""

from collections import defaultdict
from collections.abc import Iterator

from askgate.caveats import WarningCode
from askgate.names import folded
from askgate.odata.types import Kind
from askgate_sql.checks.evidence import Evidence, Finding, shown
from askgate_sql.checks.lineage.uses import Grouping, Listing, PatternSearch
from askgate_sql.engine.collation import PLAIN, is_beyond_ascii
from askgate_sql.engine.table import TableColumn

_COLLATION = "SELECT current_setting('default_collation')"


def in_texts(use: Grouping | Listing | PatternSearch, evidence: Evidence) -> Iterator[Finding]:
    column = use.column
    # The engine has looked through the SQL's columns, and keeps this collation if all are ASCII.
    if isinstance(use, Grouping) and evidence.rows(_COLLATION) == [(PLAIN,)]:
        return
    columns = [column, *sorted(evidence.uses.partners(column) if isinstance(use, Grouping) else ())]
    texts = [each for each in columns if each.declared.kind is Kind.STRING]
    if not any(_has_accents(each, evidence) for each in texts):
        return
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for value in (value for each in texts for value in evidence.values(each)):
        spellings[folded(value)].setdefault(value.lower(), value)
    alike = (list(each.values()) for text, each in spellings.items() if _concerns(use, text))
    if not (found := next((each for each in alike if len(each) > 1), None)):
        return
    tables = evidence.tables.values()
    if any(each.ignores_accents for table in tables for each in table.schema.columns):
        treated, remedy = "one text", "Tell them apart by a key"
    else:
        treated, remedy = "different texts", "Put the column in strip_accents"
    yield Finding(
        WarningCode.ACCENTS_DIFFER,
        column,
        f"{column} has {shown(found)}, which differ only by accents and count as {treated}.",
        f"{remedy}, if that is not what is meant.",
    )


def _has_accents(column: TableColumn, evidence: Evidence) -> bool:
    table = evidence.tables[column.table].sql
    return bool(evidence.rows(f"SELECT 1 FROM {table} WHERE {is_beyond_ascii(column.sql)} LIMIT 1"))


def _concerns(use: Grouping | Listing | PatternSearch, text: str) -> bool:
    if isinstance(use, PatternSearch):
        return all(piece in text for piece in folded(use.pattern).replace("_", "%").split("%"))
    return isinstance(use, Grouping) or text in map(folded, use.texts)
