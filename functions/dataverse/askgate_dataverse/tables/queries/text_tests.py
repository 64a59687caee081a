"""The conditions of a query that could tell a masked part of a text, and how to amend them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

from askgate.masking import mask_text
from askgate.names import folded
from askgate_dataverse.api.web_api import without_wildcards
from askgate_dataverse.servers import Server
from askgate_dataverse.tables.queries.fetch_links import table_of

PATTERNS = {
    **dict.fromkeys(("like", "not-like"), "{}"),
    **dict.fromkeys(("startswith", "begins-with", "not-begin-with"), "{}%"),
    **dict.fromkeys(("endswith", "ends-with", "not-end-with"), "%{}"),
    "contains": "%{}%",
}
_EQUALITIES = ("eq", "ne", "neq", "in", "not-in")
_TEXT = r"'(?:[^']|'')*'"
_IN_ODATA = re.compile(
    rf"\b(?P<function>contains|startswith|endswith)\s*\(\s*(?P<searched>[\w/]+)\s*,\s*"
    rf"(?P<sought>{_TEXT})\s*\)"
    rf"|(?P<compared>[\w/]+)\s+(?P<operator>eq|ne|gt|ge|lt|le)\s+(?P<value>{_TEXT})"
    rf"|(?P<own_function>Microsoft\.Dynamics\.CRM\.\w+\s*\((?:{_TEXT}|[^)'])*\))|{_TEXT}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TextTest:
    """A condition on a column's text. A `table` of None is not known."""

    table: str | None
    column: str
    operator: str = ""
    value: str = ""

    def pattern(self, server: Server) -> str | None:
        """For LIKE, if the condition can be put that way."""
        if self.operator in _EQUALITIES:
            return without_wildcards(self.value.rstrip())
        if self.operator not in PATTERNS:
            return None
        is_pattern = server.takes_wildcards or self.operator.endswith("like")
        text = self.value if is_pattern else without_wildcards(self.value)
        return PATTERNS[self.operator].format(text)


# For each test, its table's key and the rows that meet it only in a masked part.
Hidden = Mapping[TextTest, tuple[str, Collection[str]]]


def in_fetch(fetch: Element) -> list[TextTest]:
    return [test for _, _, tests in _conditions(fetch, fetch[0], fetch[0]) for test in tests]


def amend_fetch(fetch: Element, hidden: Hidden) -> None:
    for parent, condition, tests in list(_conditions(fetch, fetch[0], fetch[0])):
        if not (found := [hidden[test] for test in tests if test in hidden]):
            continue
        excludes = condition.attrib["operator"].startswith(("not", "ne"))
        amended = Element("filter", type="or" if excludes else "and")
        parent[list(parent).index(condition)] = amended
        amended.append(condition)
        place = {name: text for name, text in condition.items() if name == "entityname"}
        by_key = SubElement(amended, "condition", place, attribute=found[0][0])
        by_key.set("operator", "in" if excludes else "not-in")
        for row in sorted({row for _, rows in found for row in rows}):
            SubElement(by_key, "value").text = row


def in_odata(text: str, table: str | None, names: Collection[str]) -> list[TextTest]:
    """`table` is the one whose columns stand without a path. `names` may be the text's columns."""
    tests: list[TextTest] = []
    for found in _IN_ODATA.finditer(text):
        if found["function"] or found["operator"]:
            tests += filter(None, [_odata_test(found, table)])
        elif _is_maskable(found[0]) or (not found["own_function"] and _can_probe(found[0])):
            tests += (TextTest(None, name.lower()) for name in sorted(names))
    return tests


def amended_odata(text: str, table: str, hidden: Hidden) -> str:
    def amended(found: re.Match[str]) -> str:
        test = _odata_test(found, table) if found["function"] or found["operator"] else None
        if test is None or test not in hidden:
            return found[0]
        key, rows = hidden[test]
        word, sign = (
            (" or ", "eq") if (found["operator"] or "").lower() == "ne" else (" and ", "ne")
        )
        return f"({word.join([found[0], *(f'{key} {sign} {row}' for row in sorted(rows))])})"

    return _IN_ODATA.sub(amended, text)


def like(pattern: str) -> Callable[[str], bool]:
    """As Dataverse's LIKE, without case or accents. Only % matches a NUL."""

    def part(found: re.Match[str]) -> str:
        if found[2]:
            members = re.sub(r"(.)-(.)|.", _class_member, found[2], flags=re.DOTALL)
            return f"(?!\0)[{found[1]}{members}]" if members else "(?!)"
        return "[^\0]" if found[0] == "_" else re.escape(found[0])

    first, *rest = (
        re.sub(r"\[(\^?)([^\]]+)\]|.", part, piece, flags=re.DOTALL)
        for piece in re.split(r"%(?![^\[]*\])", folded(pattern))
    )
    # Each piece is taken where it first fits, so that many % cannot make the search slow.
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    whole = re.compile(first + middle + "".join(f".*{piece}" for piece in rest[-1:]), re.DOTALL)
    return lambda text: bool(whole.fullmatch(folded(text)))


def _class_member(found: re.Match[str]) -> str:
    if not found[1]:
        return re.escape(found[0])
    return f"{re.escape(found[1])}-{re.escape(found[2])}" if found[1] <= found[2] else ""


def _conditions(
    fetch: Element, element: Element, scope: Element
) -> Iterator[tuple[Element, Element, list[TextTest]]]:
    """Each condition, after its parent and before its tests."""
    for child in element:
        if child.tag != "condition":
            yield from _conditions(fetch, child, child if child.tag == "link-entity" else scope)
            continue
        alias, links = child.get("entityname"), fetch.iter("link-entity")
        named = [link for link in links if alias and alias == link.get("alias", table_of(link))]
        table = (table_of(named[0]) if len(named) == 1 else None) if alias else table_of(scope)
        column, operator = child.get("attribute", "").lower(), child.get("operator", "")
        values = [child.get("value", ""), *(value.text or "" for value in child.iter("value"))]
        tests = (_test(table, column, operator, value) for value in values)
        yield element, child, list(filter(None, tests))


def _odata_test(found: re.Match[str], table: str | None) -> TextTest | None:
    through, _, column = (found["searched"] or found["compared"]).lower().rpartition("/")
    value = (found["sought"] or found["value"])[1:-1].replace("''", "'")
    operator = (found["function"] or found["operator"]).lower()
    return _test(None if through else table, column, operator, value)


def _test(table: str | None, column: str, operator: str, value: str) -> TextTest | None:
    can_tell = _is_maskable(value) if operator in _EQUALITIES else _can_probe(value)
    return TextTest(table, column, operator, value) if can_tell else None


def _can_probe(value: str) -> bool:
    return "[" in value or any(map(str.isdigit, value))


def _is_maskable(value: str) -> bool:
    plain = folded(value).upper()
    return mask_text(plain) != plain
