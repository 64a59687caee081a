import ast
import os

from askgate.codes import Cause, Code
from tests.support.files import PROJECT

SOURCES = [path for root in ("layers", "functions") for path in (PROJECT / root).rglob("*.py")]
INTRODUCTION = """# Refusals

<!-- `make snapshots` generates this page from askgate/codes.py. -->

A request that fails gets a *refusal*, with its code in `error`, the cause in `problem`, and what to
do next in `actionRequired`. The assistant can usually correct those of the first group itself.

`queryRan` says whether the query ran. **A refused change may have been made, wholly or in part,**
if the refusal has `outcomeUnknown: true`, or if its code is `action_failed`, `apply_incomplete`,
`schema_incomplete` or `signed_out`.
"""


def test_the_page_of_refusals_is_a_snapshot_of_the_catalogue():
    sections = [INTRODUCTION]
    for cause in Cause:
        rows = [f"| `{code}` | {code.meaning} |\n" for code in sorted(Code) if code.cause is cause]
        sections.append(f"## {cause.value}\n\n| Code | Meaning |\n|---|---|\n{''.join(rows)}")
    page = PROJECT / "docs" / "refusals.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text("\n".join(sections), encoding="utf-8")

    assert page.read_text(encoding="utf-8") == "\n".join(sections)


def test_every_code_comes_from_the_catalogue_and_each_one_there_is_used():
    spelled_out, used = [], set()
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "Code":
                used.add(node.attr)
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
                ("Refusal", "Failure")
            ):
                codes = [word.value for word in node.keywords if word.arg == "code"]
                codes += node.args[:1] if len(node.args) > 2 else []
                spelled_out += [code.value for code in codes if isinstance(code, ast.Constant)]

    assert spelled_out == []
    assert used == set(Code.__members__)
