"""Whether a column's value belongs to something coarser than a row, such as a line's order.

The design tells which keys are those of the column's own table. The rows must then confirm it.
"""

from collections.abc import Iterator

from askgate_acumatica.analysis.child.meaning import is_line_number, table_of
from askgate_acumatica.analysis.child.syntax import quoted
from askgate_acumatica.analysis.child.table import Table
from askgate_acumatica.analysis.messages import TABLE

# Without the design's word, equal values in one or two groups may be chance.
_GROUPS_THAT_CONVINCE = 3


def owner_keys(table: Table, name: str) -> list[str] | None:
    """The keys of what the value belongs to, if that spans several rows."""
    column = table.columns[name]
    keys = {key: table_of(c) for key, c in table.columns.items() if c.is_key}
    if column.is_key or not table.holds(keys):
        return None
    home = table_of(column)
    own = [key for key, key_table in keys.items() if home and key_table == home]
    is_joined = len({table_of(c) for c in table.columns.values()} - {None}) > 1
    is_told = bool(own) and is_joined and not any(is_line_number(table.columns[k]) for k in own)
    for candidate in _candidates(keys, own):
        if all(is_line_number(table.columns[key]) for key in candidate):
            continue  # Line 1 of two orders is two things.
        groups, values, is_constant = table.one(
            "SELECT count(*), count(DISTINCT low), bool_and(low = high) FROM ("
            f"SELECT min({quoted(name)}) AS low, max({quoted(name)}) AS high FROM {TABLE} "
            f"GROUP BY {', '.join(map(quoted, candidate))} HAVING count({quoted(name)}) > 1)"
        )
        if is_constant and (is_told or (groups >= _GROUPS_THAT_CONVINCE and values > 1)):
            return candidate
    return None


def _candidates(keys: dict[str, str | None], own: list[str]) -> Iterator[list[str]]:
    """Coarsest first. A key that has no design row may be the column's table's too."""
    if not own and len(set(keys.values())) == 1 and None not in keys.values():
        return
    open_keys = [key for key, key_table in keys.items() if not (own and key_table)]
    runs = [[*own, *open_keys[:count]] for count in range(len(open_keys) + 1)]
    singles = [] if own else [[key] for key in open_keys[1:]]
    yield from (candidate for candidate in (*runs, *singles) if 0 < len(candidate) < len(keys))
