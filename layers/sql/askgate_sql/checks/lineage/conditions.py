"""The comparisons, lists and negations in an expression, each with the rows that it decides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from askgate.tables.schema import Role
from askgate_sql.checks.lineage.expressions import Evaluator, fields_of
from askgate_sql.checks.lineage.relations import Relation, Test
from askgate_sql.checks.lineage.uses import (
    Exclusion,
    Gap,
    Limit,
    Listing,
    PatternSearch,
    UnknownTest,
    Use,
    Uses,
    YearTaken,
)
from askgate_sql.checks.lineage.values import (
    MOMENT,
    Selection,
    Trait,
    Value,
    aliases_in,
)
from askgate_sql.engine.plan import COMPARISONS, Call, Cast, Constant, Expression, is_call

_NEGATIONS = {"NOT", "<>", "NOT IN", "!~~", "!~~*"}
_UNEQUAL = {"<>", "NOT IN", "IS DISTINCT FROM"}
_EQUAL = {"=", "IN", "IS NOT DISTINCT FROM"}
_IN_LIST = {"contains", "list_contains"}
_RANGES = {"<", "<=", ">", ">=", "BETWEEN"}
# Each way to search a text, as a LIKE pattern.
_SEARCHES = {
    **dict.fromkeys(("~~", "~~*", "!~~", "!~~*"), "{}"),
    "contains": "%{}%",
    "starts_with": "{}%",
    "ends_with": "%{}",
}
_SUBSTRINGS = {"left", "substr", "substring", "array_slice"}
_DIFFERENCES = {"-", "date_diff", "datediff", "date_sub", "datesub", "age"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LIST_TOTALS = {"list_aggr", "list_aggregate", "array_aggr", "array_aggregate", "list_reduce"}
_CATCH_ALL = re.compile(
    r"\b(others?|outside|rest|unknown|none|no|not|non|n/?a|else\w*|misc\w*)\b|^\W*$"
)


class Conditions:
    """Reads the expressions of one step."""

    def __init__(self, source: Relation, uses: Uses) -> None:
        self.value, self._uses = Evaluator(source.values), uses

    def filtered(self, source: Relation, condition: Expression) -> Relation:
        value = self.value(condition)
        sides = [self.value(_uncast(side)) for side in condition.operands]
        test = Test(
            value,
            self._lenient(condition),
            compared=sides[0].sql if is_call(condition, *_RANGES) else None,
            picked=sides[0] if is_call(condition, "=") and sides[1].is_constant else None,
            equated=self._equated(condition),
        )
        found = list(self.uses_in(condition, is_test=True))
        listings = [use for use in found if isinstance(use, Listing) and not use.is_negated]
        wanted = {(u.column, text.lower()) for u in listings if not u.is_lookup for text in u.texts}
        if value.searched:
            texts = value.searched[0].texts
            wanted |= {(cell.column, text.lower()) for cell in value.cells for text in texts}
        return replace(
            source.noting(found, test).with_gap(None if value.sql else "a condition"),
            tests=(*source.tests, test),
            filtered_columns=source.filtered_columns | value.columns,
            wanted=source.wanted | wanted,
            dated_tests=(*source.dated_tests, value) if value.dated else source.dated_tests,
        )

    def _equated(self, condition: Expression) -> tuple[Value, Value] | None:
        if not is_call(condition, "="):
            return None
        near, far = (self.value(_untrimmed(side)) for side in condition.operands)
        own, other = aliases_in(near.sql), aliases_in(far.sql)
        if not (len(own) == len(other) == 1 and own != other):
            return None
        if near.dated and far.dated and near.columns == far.columns and near.dated != far.dated:
            self._uses.stepped |= near.columns
        self._uses.group_by([near])
        return near, far

    def uses_in(
        self,
        expression: Expression,
        rows: Selection = Selection(),  # noqa: B008
        is_test: bool = False,
        is_negated: bool = False,
    ) -> Iterator[Use]:
        """`is_test` says that a null counts as false here."""
        if expression.type.name == "LAMBDA":
            return
        name = expression.name if isinstance(expression, Call) else ""
        operands = expression.operands
        if name == "CASE":
            yield from self._in_case(expression, rows)
            return
        if is_test and name in _NEGATIONS and not _drops_blanks(expression):
            yield from self._unknown(expression, rows, is_negation=True)
        yield from self._in_text(name, expression, rows, is_negated)
        yield from self._in_call(name, expression, rows)
        for operand in operands:
            others = [other for other in operands if other is not operand]
            deciding = rows
            if name == "AND":
                deciding = rows.where(*map(self._lenient, others))
            elif name == "OR":
                deciding = rows.where(*map(self._fails, others))
            stays_test = is_test and (name in ("AND", "OR") or isinstance(expression, Cast))
            yield from self.uses_in(operand, deciding, stays_test, is_negated != (name == "NOT"))

    def _in_text(
        self, name: str, call: Expression, rows: Selection, is_negated: bool
    ) -> Iterator[Use]:
        if name in _EQUAL | _UNEQUAL or (name in _IN_LIST and call.operands[0].type.name == "LIST"):
            yield from self._listings(call, is_negated != (name in _UNEQUAL))
        elif name in _SEARCHES:
            text, sought = (self.value(_untrimmed(operand)) for operand in call.operands)
            if text.cell and sought.is_constant and sought.texts:
                pattern = _SEARCHES[name].format(sought.texts[0])
                yield PatternSearch(
                    text.cell.column, rows, pattern, is_negated != (name in _NEGATIONS)
                )
        elif name in _SUBSTRINGS and _is_first_four(call):
            text = self.value(call.operands[0])
            if text.cell and text.cell.column.declared.role is Role.PERIOD:
                yield YearTaken(text.cell.column, rows, text)

    def _in_call(self, name: str, call: Expression, rows: Selection) -> Iterator[Use]:
        sides = list(map(self.value, call.operands))
        if name in _EQUAL and len(sides) == 2 and sides[0].cell and sides[1].cell:
            near, far = sides[0].cell.column, sides[1].cell.column
            self._uses.matched |= {(near, far), (far, near)}
        if name in _EQUAL and any(side.is_listed for side in sides):
            self._uses.looked_up |= {side.cell.column for side in sides if side.cell}
        if name in ("IS NULL", "IS NOT NULL", "coalesce"):
            self._uses.tested_for_null |= sides[0].columns
        if name in _DIFFERENCES and len(sides) > 1:
            self._note_age(*call.operands[-2:])
        if name == "NOT" and sides[0].searched:
            value, listed = sides[0].searched
            self._uses.found += [Exclusion(value.cell.column, listed, value)] if value.cell else []
        elif name == "-" and len(sides) == 2 and sides[0].totalled:
            self._note_correction(*sides)
        elif name in _LIST_TOTALS and sides[0].lost:
            self._uses.found.append(Gap(min(sides[0].lost), rows, "a list"))
        elif name == "BETWEEN":
            yield from self._limit(call.operands[0], ">=", call.operands[1], rows)
            yield from self._limit(call.operands[0], "<=", call.operands[2], rows)
        elif name in ("IN", "NOT IN"):
            for bound in call.operands[1:] if call.operands[0].type.name != "VARCHAR" else ():
                yield from self._limit(call.operands[0], "=", bound, rows)
        elif name in COMPARISONS:
            left, right = call.operands
            yield from self._limit(left, name, right, rows)
            yield from self._limit(right, _MIRRORED.get(name, name), left, rows)

    def _listings(self, call: Expression, is_negated: bool) -> Iterator[Listing]:
        for fields in zip(*map(fields_of, call.operands), strict=False):
            sides = [self.value(_untrimmed(field)) for field in fields]
            texts = tuple(text for side in sides for text in side.texts if text.strip())
            is_lookup = any(side.texts and not side.is_constant for side in sides)
            for cell in (side.cell for side in sides if side.cell and texts):
                yield Listing(cell.column, Selection(), texts, is_negated, is_lookup=is_lookup)

    def _limit(
        self, left: Expression, operator: str, right: Expression, rows: Selection
    ) -> Iterator[Limit]:
        value, bound = self.value(_uncast(left)), self.value(right)
        if value.columns and value.sql and bound.sql:
            is_day = bound.is_constant or _uncast(right).type.name == "DATE"
            yield Limit(min(value.columns), rows, value, operator, bound, is_day)

    def _note_age(self, *ends: Expression) -> None:
        for start, end in (ends, ends[::-1]):
            date, day = self.value(_uncast(start)), self.value(end)
            if (
                date.dated == MOMENT
                and day.is_constant
                and end.type.name.startswith(("DATE", "TIMES"))
            ):
                self._uses.aged.add((min(date.columns), str(day.sql)))

    def _note_correction(self, whole: Value, part: Value) -> None:
        for kept in whole.terms:
            for taken in (term for term in part.terms if term.lead.column == kept.lead.column):
                picking = taken.steering - kept.steering
                self._uses.corrected |= {(kept.lead.column, column) for column in picking}

    def _in_case(self, case: Expression, rows: Selection) -> Iterator[Use]:
        tests, results, rest = case.operands[:-1:2], case.operands[1::2], case.operands[-1]
        fallen = rows.where(*map(self._fails, tests))
        for test, result in zip(tests, results, strict=True):
            for use in self.uses_in(test, rows, is_test=True):
                if isinstance(use, UnknownTest):
                    # A later WHEN may still take care of the nulls.
                    yield replace(use, rows=use.rows.where(*fallen.conditions))
                elif isinstance(use, Listing | PatternSearch):
                    yield replace(use, in_case=True)
                else:
                    yield use
            yield from self.uses_in(result, rows.where(self.value(test).sql or "TRUE"))
            rows = rows.where(self._fails(test))
        yield from self.uses_in(rest, fallen)
        if (otherwise := self.value(rest)).sql and not _is_catch_all(rest, otherwise, tests):
            for test in tests:
                yield from self._unknown(test, fallen.where(f"{otherwise.sql} IS NOT NULL"), False)

    def _unknown(self, test: Expression, rows: Selection, is_negation: bool) -> Iterator[Use]:
        value = self.value(test)
        if not value.sql:
            return
        # A total that an outer join did not find stands for 0, and an ELSE is often meant for it.
        terms = (t for part in test.walk() for t in self.value(part).terms if is_negation)
        totals = {term.lead for term in terms if Trait.TOTALLED in term.traits} - value.cells
        for cell in sorted(value.cells | totals):
            unknown = rows.where(f"{value.sql} IS NULL", f"{cell.sql} IS NULL")
            yield UnknownTest(cell.column, unknown, is_negation, is_total=cell in totals)

    def _fails(self, test: Expression) -> str:
        return f"({self.value(test).sql or 'NULL'} IS NOT TRUE)"

    def _lenient(self, test: Expression) -> str:
        if isinstance(test, Call) and test.name in ("AND", "OR"):
            return f"({f' {test.name} '.join(map(self._lenient, test.operands))})"
        sql = self.value(test).sql or "TRUE"
        is_negation = is_call(test, *_NEGATIONS) and not _drops_blanks(test)
        return f"({sql} IS NOT FALSE)" if is_negation else sql


def _uncast(expression: Expression) -> Expression:
    """Without the casts that make a date comparable with a time."""
    while isinstance(expression, Cast) and expression.type.name.startswith("TIMESTAMP"):
        (expression,) = expression.operands
    return expression


def _untrimmed(expression: Expression) -> Expression:
    while is_call(expression, "lower", "upper", "trim") and len(expression.operands) == 1:
        (expression,) = expression.operands
    if is_call(expression, "coalesce") and isinstance(expression.operands[-1], Constant):
        return expression.operands[0] if expression.operands[-1].value == "" else expression
    return expression


def _is_first_four(substring: Expression) -> bool:
    parts = (part for operand in substring.operands[1:] for part in operand.walk())
    numbers = [part.value for part in parts if isinstance(part, Constant)]
    return numbers == ([4] if is_call(substring, "left") else [1, 4])


def _is_blank(expression: Expression) -> bool:
    while isinstance(expression, Cast) or is_call(expression, "lower"):
        expression = expression.operands[0]
    return isinstance(expression, Constant) and not expression.value


def _drops_blanks(negation: Expression) -> bool:
    """Whoever writes <> 0 or <> '' does not want the nulls either."""
    return is_call(negation, "<>") and any(map(_is_blank, negation.operands))


def _is_catch_all(rest: Expression, value: Value, tests: Sequence[Expression]) -> bool:
    """ELSE 0 leaves a row out, as a WHERE does. After equalities, 'Other' is true of a null."""
    has_range = any(is_call(part, *_RANGES) for test in tests for part in test.walk())
    is_vague = any(_CATCH_ALL.search(text.lower()) for text in value.texts)
    is_unknown = any("unknown" in text.lower() for text in value.texts)
    return _is_blank(rest) or is_unknown or (is_vague and not has_range)
