"""A bound expression as a `Value`: its SQL, and the terms that make up a number."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from askgate.tables.schema import Role
from askgate_sql.checks.lineage.values import Term, Trait, Value, Week, columns_in
from askgate_sql.engine.plan import (
    COMPARISONS,
    NUMBERS,
    Call,
    Cast,
    Constant,
    Expression,
    Reference,
    is_call,
    text_constant,
)
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import TableColumn

_MAX_TERMS = 32
_NULL = re.compile(r"NULL|TRY_CAST\(NULL AS .*\)")
_MAX_SQL_CHARS = 20_000
_ROUNDINGS = {"round", "round_even", "floor", "ceil", "ceiling", "trunc", "try"}
_WEEKS = {"week", "weekofyear"}
_FORMATS = {"strftime", "date_part", "datepart"}
_NESTED = {"LIST", "STRUCT", "TUPLE", "MAP", "ARRAY"}
_INFIX = {*COMPARISONS, "AND", "OR", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}
_OPERATORS = {
    "NOT": "NOT {first}",
    "IS NULL": "{first} IS NULL",
    "IS NOT NULL": "{first} IS NOT NULL",
    "coalesce": "coalesce({first}, {rest})",
    "try": "try({first})",
    "IN": "{first} IN ({rest})",
    "NOT IN": "{first} NOT IN ({rest})",
    # Out of its place, a quotient may meet a zero that a condition had kept from it.
    "/": "{first} / nullif({rest}, 0)",
}


class Evaluator:
    """Evaluates expressions over the values of one step's input, each once."""

    def __init__(self, inputs: Sequence[Value]) -> None:
        self._inputs = inputs
        self._known: dict[Expression, Value] = {}

    def __call__(self, expression: Expression) -> Value:
        if expression not in self._known:
            self._known[expression] = self._evaluated(expression)
        return self._known[expression]

    def _evaluated(self, expression: Expression) -> Value:
        if isinstance(expression, Reference):
            is_known = expression.place < len(self._inputs)
            return self._inputs[expression.place] if is_known else Value()
        if isinstance(expression, Constant):
            text, is_zero = text_constant(expression), expression.value == 0
            texts = () if text is None else (text,)
            return Value(expression.sql, texts=texts, is_constant=True, is_zero=is_zero)
        if expression.type.name == "LAMBDA":
            return Value()  # Its references are to its own parameters.
        # The collation shows in the plan as lower(), and applies to the new SQL of its own accord.
        if is_call(expression, "lower") or _is_collated_list(expression):
            return self(expression.operands[0])
        if _is_collated_row(expression):
            return self(expression.operands[1])
        return _computed(expression, list(map(self, expression.operands)))


def fields_of(expression: Expression) -> Sequence[Expression]:
    """Of a row such as (Type, Nbr). Anything else is its own one field."""
    row = expression
    while _is_collated_row(row) or isinstance(row, Cast):
        row = row.operands[-1]
    return row.operands if is_call(row, "row") else [expression]


def _is_collated_row(expression: Expression) -> bool:
    if not is_call(expression, "invoke") or expression.type.name != "TUPLE":
        return False
    calls = {part.name for part in expression.operands[0].walk() if isinstance(part, Call)}
    return calls == {"CASE", "IS NULL", "row", "struct_extract", "lower"}


def _is_collated_list(expression: Expression) -> bool:
    if not is_call(expression, "list_transform"):
        return False
    body = [part for each in expression.operands[1].operands for part in each.walk()]
    return len(body) == 2 and is_call(body[0], "lower")


def _computed(expression: Expression, operands: list[Value]) -> Value:
    name = expression.name if isinstance(expression, Call) else ""
    sql = _sql(expression, [operand.sql for operand in operands])
    value = Value(
        sql=sql if sql and len(sql) < _MAX_SQL_CHARS else None,
        columns=columns_in(operands),
        cells=frozenset().union(*(operand.cells for operand in operands)),
        is_constant=all(operand.is_constant for operand in operands),
        is_zero=isinstance(expression, Cast) and operands[0].is_zero,
        is_listed=any(operand.is_listed for operand in operands),
        totalled=any(operand.totalled for operand in operands),
    )
    if value.sql and len(value.cells) == 1 and any(operand.dated for operand in operands):
        dated = [operand.sql if operand.is_constant else operand.dated for operand in operands]
        value = replace(value, dated=_sql(expression, dated))
    if name in (*_ROUNDINGS, "coalesce") or isinstance(expression, Cast):
        value = replace(value, size=operands[0].size, members=operands[0].members)
    if name in ("list_value", "upper", "trim") or isinstance(expression, Cast):
        value = replace(value, texts=tuple(text for each in operands for text in each.texts))
    if expression.type.name == "BOOLEAN" or name == "sign":
        return value
    value = _with_calendar(value, name, operands)
    results = [*operands[1::2], operands[-1]] if name == "CASE" else operands
    given = [each for each in results if not (each.is_constant and _NULL.fullmatch(str(each.sql)))]
    if name == "CASE" and len(given) == 1:
        value = replace(value, chosen=given[0].cell)
    if not any(result.addends or result.lost for result in results):
        return value
    is_followed = expression.type.name in NUMBERS and value.sql
    terms = _terms(expression, name, operands, value) if is_followed else None
    is_too_long = any(len(term.weight) > _MAX_SQL_CHARS for term in terms or ())
    if terms is None or len(terms) > _MAX_TERMS or is_too_long:
        return replace(value, lost=frozenset().union(*(result.amounts for result in results)))
    return replace(value, addends=terms, lost=frozenset().union(*(r.lost for r in results)))


def _with_calendar(value: Value, name: str, operands: list[Value]) -> Value:
    form = "".join(text for each in operands for text in each.texts) if name in _FORMATS else ""
    part = form.lower() or name
    day = next((each for each in operands if each.columns and each.sql), None)
    week = next((each.week for each in operands if each.week and name not in ("/", "//")), None)
    if day and day.sql and (part in _WEEKS or "%V" in form):
        week = Week(min(day.columns), day.sql)
    has_year = part == "year" or "%y" in part or any(each.has_calendar_year for each in operands)
    return replace(value, week=week, has_calendar_year=has_year)


def _sql(expression: Expression, written: list[str | None]) -> str | None:
    operands = [sql for sql in written if sql is not None]
    if len(operands) < len(written):
        return None
    if isinstance(expression, Cast):
        is_nested = expression.type.name in _NESTED
        return operands[0] if is_nested else f"TRY_CAST({operands[0]} AS {expression.type})"
    if not isinstance(expression, Call):
        return None
    name = expression.name
    if name in _INFIX:
        return f"({f' {name} '.join(operands)})"
    if name in _OPERATORS:
        return f"({_OPERATORS[name].format(first=operands[0], rest=', '.join(operands[1:]))})"
    if name == "CASE":
        return _case(operands[:-1:2], [*operands[1::2], operands[-1]])
    if name == "BETWEEN":
        return "({} BETWEEN {} AND {})".format(*operands)
    # Some functions ignore the collation.
    lowered = (is_call(operand, "lower") for operand in expression.operands)
    arguments = (f"lower({o})" if low else o for o, low in zip(operands, lowered, strict=True))
    return f"{quoted(name)}({', '.join(arguments)})"


def _case(tests: Sequence[str | None], results: Sequence[str]) -> str:
    whens = (f"WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=False))
    return f"(CASE {' '.join(whens)} ELSE {results[-1]} END)"


def _terms(
    expression: Expression, name: str, operands: list[Value], whole: Value
) -> tuple[Term, ...] | None:
    """None if the number cannot be taken apart."""
    first, last = operands[0], operands[-1]
    if name in _ROUNDINGS or isinstance(expression, Cast):
        return first.addends
    match name:
        case "abs":
            return first.addends if first.totalled else _scaled(first.addends, f"sign({first.sql})")
        case "+":
            return _added(term for operand in operands for term in _addends(operand))
        case "-":
            kept = _addends(first) if len(operands) > 1 else ()
            return _added([*kept, *_scaled(_addends(last), "(-1)")])
        case "*":
            return _added(_times(a, b) for a, b in product(_addends(first), _addends(last)))
        case "/" | "//":
            return tuple(_over(term, last) for term in _addends(first))
        case "CASE":
            tests = operands[:-1:2]
            return _chosen([t.sql for t in tests], [*operands[1::2], last], columns_in(tests))
        case "coalesce":
            return _chosen([f"{each.sql} IS NOT NULL" for each in operands[:-1]], operands)
        case "greatest" | "least":
            return _chosen([f"{each.sql} = {whole.sql}" for each in operands[:-1]], operands)
    return None


def _addends(value: Value) -> tuple[Term, ...]:
    """A number that comes from no table is a term with only a weight."""
    traits = Trait.RATED if value.is_listed else Trait.NONE
    plain = Term(weight=f"TRY_CAST({value.sql} AS DOUBLE)", steering=value.columns, traits=traits)
    return value.addends or (plain,)


def _scaled(terms: Iterable[Term], factor: str) -> tuple[Term, ...]:
    return tuple(replace(term, weight=f"({term.weight} * {factor})") for term in terms)


def _merged(terms: Sequence[Term], weight: str) -> Term:
    merged = replace(terms[0], weight=weight)
    for term in terms[1:]:
        steering, traits = merged.steering | term.steering, merged.traits | term.traits
        merged = replace(merged, steering=steering, traits=traits)
    return merged


def _likeness(term: Term) -> object:
    return term.factors, term.divisors, term.instance


def _added(terms: Iterable[Term]) -> tuple[Term, ...]:
    alike: dict[object, list[Term]] = {}
    for term in terms:
        alike.setdefault(_likeness(term), []).append(term)
    return tuple(
        _merged(each, f"({' + '.join(f'coalesce({term.weight}, 0)' for term in each)})")
        if len(each) > 1
        else each[0]
        for each in alike.values()
    )


def _is_rate(term: Term) -> bool:
    return all(cell.column.declared.role is Role.EXCHANGE_RATE for cell in term.cells)


def _times(a: Term, b: Term) -> Term:
    # An amount that meets two exchange rates is the same amount twice.
    sides = [term for term in (a, b) if not _is_rate(term)] or [a, b]
    return Term(
        factors=(*a.factors, *b.factors),
        divisors=(*a.divisors, *b.divisors),
        weight=f"({a.weight} * {b.weight})",
        instance=tuple(dict.fromkeys(part for side in sides for part in side.instance)),
        steering=a.steering | b.steering,
        traits=a.traits | b.traits,
    )


def _over(term: Term, divisor: Value) -> Term:
    if cells := tuple(dict.fromkeys(cell for each in divisor.terms for cell in each.factors)):
        instance = tuple(part for each in divisor.terms for part in each.instance)
        inverse = Term(divisors=cells, instance=instance)
    else:
        inverse = replace(_addends(divisor)[0], weight=f"(1 / nullif({divisor.sql}, 0))")
    shared = Trait.SHARED if divisor.totalled else Trait.NONE
    return _times(term, replace(inverse, traits=inverse.traits | shared))


def _chosen(
    tests: Sequence[str | None],
    results: Sequence[Value],
    steering: frozenset[TableColumn] = frozenset(),
) -> tuple[Term, ...]:
    alike: dict[object, dict[int, Term]] = {}
    for place, result in enumerate(results):
        for term in _added(_addends(result)):
            steered = replace(term, steering=term.steering | steering)
            alike.setdefault(_likeness(term), {})[place] = steered
    places = range(len(results))
    return tuple(
        _merged(
            [*each.values()], _case(tests, [each[n].weight if n in each else "0" for n in places])
        )
        for each in alike.values()
    )
