"""A search's body. It is parsed before any value is known, so no value can change its shape."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from askgate.toolsets.connector import Use, Variable
from askgate.toolsets.documents import parse_document
from askgate.toolsets.findings import Place
from askgate.toolsets.signature import PAGING
from askgate.toolsets.tokens import TOKEN, Variables, forbid_paging, tokens_in, whole_token
from askgate.toolsets.values import Value, as_text
from askgate_queries.address import PLAIN_COLUMN

_MAX_DEPTH = 32
_STRING_OR_BARE_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|' + TOKEN.pattern, re.ASCII | re.DOTALL)
_PLAIN_RELATION = re.compile(r"[\w.]+(\(notDeleted\)[\w.]*)*")
_PATTERN_OPERATORS = ("$like", "$nlike", "$ilike")
_LIST_OPERATORS = ("$in", "$nin")
_VALUE_OPERATORS = ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte", *_PATTERN_OPERATORS)
_PURPOSES = {"$sort": "sort", "$orderBy": "sort", "$groupBy": "group"}
COLUMN_LISTS = ("$select", "$withRelated")


def literal_pattern(text: str) -> str:
    """Escape what LIKE would take for wildcards."""
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def fill(node: Any, values: Mapping[str, Value], operator: str = "") -> Any:
    if isinstance(node, dict):
        return {key: fill(inner, values, key) for key, inner in node.items()}
    if isinstance(node, list):
        return [fill(inner, values) for inner in node]
    if not isinstance(node, str):
        return node
    if operator in _PATTERN_OPERATORS:
        return TOKEN.sub(lambda token: literal_pattern(as_text(values[token[1]])), node)
    if name := whole_token(node):
        return values[name]
    return TOKEN.sub(lambda token: as_text(values[token[1]]), node)


def read_body(
    written: object, place: Place, variables: Variables, uses: list[Use]
) -> dict[str, Any] | None:
    bare: set[str] = set()

    def quoted(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        bare.add(match[1])
        return f'"{{{{{match[1]}}}}}"'

    if isinstance(written, str):
        document = parse_document(_STRING_OR_BARE_TOKEN.sub(quoted, written.strip() or "{}"), place)
        if document is None:
            return None
        written = document.value
    body = {} if written is None else written
    if not isinstance(body, dict):
        place.fault("This must be one JSON object, or the text of one.")
        return None
    if _is_deeper_than(body, _MAX_DEPTH):
        place.fault(f"This is nested more than {_MAX_DEPTH} levels deep.")
        return None
    _Reader(variables, uses, bare).criteria(body, place)
    return body


@dataclass(frozen=True)
class _Reader:
    variables: Variables
    uses: list[Use]
    bare: set[str]

    def criteria(self, criteria: Mapping[str, Any], place: Place) -> None:
        for key, inner in criteria.items():
            here = place / key
            self._fixed(key, here)
            if key == "$where":
                self._conditions(inner, here)
            elif (name := whole_token(inner)) in PAGING:
                self.variables.add(str(name), Variable(), here)
            else:
                self._columns(key, inner, here)

    def _columns(self, key: str, node: Any, place: Place) -> None:
        self._fixed(node, place)
        purpose = _PURPOSES.get(key, "calculate")
        if key in COLUMN_LISTS:
            if not isinstance(node, list | None):
                place.fault("Input should be a valid list.")
                return
            # A plain name keeps its masking. One under an alias or in a function would not.
            plain = _PLAIN_RELATION if key == "$withRelated" else PLAIN_COLUMN
            node = [e for e in node or () if not (isinstance(e, str) and plain.fullmatch(e))]
            purpose = "make another column"
        words = [word for text in _texts(node) for word in re.findall(r"[\w.]+", text)]
        self.uses.extend(Use(word, purpose, place) for word in words)

    def _conditions(self, node: Any, place: Place) -> None:
        if isinstance(node, list):
            for position, inner in enumerate(node):
                self._conditions(inner, place / position)
        elif not isinstance(node, dict):
            if node is not None:
                place.fault("A condition must be written out. A variable can only be a value.")
        else:
            for key, inner in node.items():
                self._fixed(key, place / key)
                self._condition(key, inner, place / key)

    def _condition(self, key: str, node: Any, place: Place) -> None:
        if key == "$exists" and isinstance(node, dict):
            for relation, criteria in node.items():
                self._fixed(relation, place / relation)
                self.uses.append(Use(relation, "filter", place / relation))
                if isinstance(criteria, dict):
                    self.criteria(criteria, place / relation)
                else:
                    self._fixed(criteria, place / relation)
        elif key.startswith("$"):
            self._conditions(node, place)
        else:
            self.uses.append(Use(key, "filter", place))
            self._comparison(key, "$eq", node, place)

    def _comparison(self, column: str, operator: str, node: Any, place: Place) -> None:
        if isinstance(node, dict):
            for key, inner in node.items():
                self._fixed(key, place / key)
                if key.startswith("$"):
                    self._comparison(column, key, inner, place / key)
                else:
                    self._condition(f"{column}.{key}", inner, place / key)
        elif isinstance(node, list):
            for position, inner in enumerate(node):
                item_operator = "$eq" if operator in _LIST_OPERATORS else operator
                self._comparison(column, item_operator, inner, place / position)
        elif operator not in (*_VALUE_OPERATORS, *_LIST_OPERATORS):
            self._fixed(node, place)
        elif isinstance(node, str):
            is_list = operator in _LIST_OPERATORS and whole_token(node) is not None
            for name in tokens_in(node, place):
                forbid_paging(name, place)
                variable = Variable("number" if name in self.bare else "string", column, is_list)
                self.variables.add(name, variable, place)

    def _fixed(self, node: Any, place: Place) -> None:
        if any("{{" in text for text in _texts(node)):
            place.fault("A variable here would change the query's shape. It can be a $where value.")


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for inner in [*node, *node.values()] if isinstance(node, dict) else node:
            yield from _texts(inner)


def _is_deeper_than(node: Any, levels: int) -> bool:
    if not isinstance(node, dict | list):
        return False
    inner = node.values() if isinstance(node, dict) else node
    return levels == 0 or any(_is_deeper_than(each, levels - 1) for each in inner)
