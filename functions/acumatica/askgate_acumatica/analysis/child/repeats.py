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
_FIRST_ROWS = 2000


def keys_to_test(table: Table, name: str) -> set[str]:
    return {key for candidate in _candidates(table, name) for key in candidate}


def owner_keys(table: Table, name: str) -> list[str] | None:
    """The keys of what the value belongs to, if that spans several rows."""
    own = [table.columns[key] for key in _own_keys(table, name)]
    is_joined = len({table_of(c) for c in table.columns.values()} - {None}) > 1
    is_told = bool(own) and is_joined and not any(map(is_line_number, own))
    for candidate in _candidates(table, name):
        # The first rows rule out most candidates, at a fraction of the cost.
        if _spread(table, name, candidate, f"(FROM {TABLE} LIMIT {_FIRST_ROWS})")[2] is False:
            continue
        groups, values, is_constant = _spread(table, name, candidate, TABLE)
        if is_constant and (is_told or (groups >= _GROUPS_THAT_CONVINCE and values > 1)):
            return candidate
    return None


def _spread(table: Table, name: str, keys: list[str], source: str) -> tuple[int, int, bool | None]:
    """Of the groups with several rows: their number, their values, and whether each has one."""
    return table.one(
        "SELECT count(*), count(DISTINCT low), bool_and(low = high) FROM ("
        f"SELECT min({quoted(name)}) AS low, max({quoted(name)}) AS high FROM {source} "
        f"GROUP BY hash({', '.join(map(quoted, keys))}) HAVING count({quoted(name)}) > 1)"
    )


def _own_keys(table: Table, name: str) -> list[str]:
    home = table_of(table.columns[name])
    return [key for key, c in table.columns.items() if c.is_key and home and table_of(c) == home]


def _candidates(table: Table, name: str) -> Iterator[list[str]]:
    """Coarsest first. A key that has no design row may be the column's table's too."""
    keys = {key: table_of(column) for key, column in table.columns.items() if column.is_key}
    own = _own_keys(table, name)
    is_one_table = len(set(keys.values())) == 1 and None not in keys.values()
    if name in keys or (is_one_table and not own):
        return
    open_keys = [key for key, key_table in keys.items() if not (own and key_table)]
    runs = [[*own, *open_keys[:count]] for count in range(len(open_keys) + 1)]
    singles = [] if own else [[key] for key in open_keys[1:]]
    for candidate in (*runs, *singles):
        # Line 1 of two orders is two things, so line numbers alone identify nothing.
        if len(candidate) < len(keys) and not all(
            is_line_number(table.columns[k]) for k in candidate
        ):
            yield candidate
