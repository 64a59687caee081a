"""Keeps a search of Stack9 from matching the masked part of a text, which would tell its digits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from askgate.masking import REDACTED, Masker
from askgate.toolsets.connector import Call
from askgate.toolsets.tokens import TOKEN
from askgate.toolsets.values import as_text
from askgate_queries.answers import Found

# A text, and the fields of which one must hold it.
Sought = tuple[str, Sequence[str]]


def sought_numbers(call: Call, template: Mapping[str, Any], masker: Masker) -> list[Sought]:
    """The call's conditions that a masked part could meet."""
    variables = _searched_by(template.get("$where"))
    texts: list[Sought] = [(phrase, call.search_fields) for phrase in call.phrases]
    texts += [(as_text(call.variables[name]), fields) for name, fields in variables.items()]
    searches = [(text, fields) for text, fields in texts if re.search(r"\d", text)]
    equal = [(str(value), [each.field]) for each, value in call.filters if not each.use_subquery]
    return [*searches, *(each for each in equal if masker.mask(each[0], set()) != each[0])]


def without_masked_matches(found: Found, sought: Sequence[Sought], masker: Masker) -> Found:
    """Stack9's count stands only if every row that it counted is in hand."""
    if not sought:
        return found
    rows = [row for row in found.rows if not any(_is_hidden(row, *s, masker) for s in sought)]
    is_whole = found.total == len(found.rows)
    return replace(found, rows=rows, total=len(rows) if is_whole else None, may_go_on=not is_whole)


def _searched_by(where: Any) -> dict[str, list[str]]:
    """The variables that every matching row holds, each with the fields of which one holds it."""
    found: dict[str, list[str]] = {}
    for key, test in where.items() if isinstance(where, dict) else ():
        if key in ("$and", "$or") and isinstance(test, list):
            branches = list(map(_searched_by, test))
            for branch in branches:
                for name, fields in branch.items():
                    if key == "$and" or all(name in other for other in branches):
                        found.setdefault(name, []).extend(fields)
        elif isinstance(test, dict) and not key.startswith("$"):
            for name in TOKEN.findall(f"{test.get('$like')} {test.get('$ilike')}"):
                found.setdefault(name, []).append(key)
    return found


def _is_hidden(row: Any, text: str, fields: Sequence[str], masker: Masker) -> bool:
    masked: set[str] = set()
    clear = [
        piece.casefold()
        for steps in (re.split("[.:]", field) for field in fields)
        for value in _values_at(row, steps)
        for piece in masker.mask(str(value), masked, steps[-1]).split(REDACTED)
    ]
    return bool(masked) and not any(text.casefold() in piece for piece in clear)


def _values_at(node: Any, steps: Sequence[str]) -> Iterator[Any]:
    if isinstance(node, list):
        for each in node:
            yield from _values_at(each, steps)
    elif steps and isinstance(node, dict):
        yield from _values_at(node.get(steps[0]), steps[1:])
    elif not steps and node is not None:
        yield node
