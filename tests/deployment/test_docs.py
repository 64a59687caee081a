import os
import re
from collections import Counter
from dataclasses import replace

from askgate_acumatica import app
from askgate_acumatica.app import ENDPOINT
from askgate_acumatica.tools.entities import READING, WRITING
from askgate_acumatica.tools.statement import statement_tool
from askgate_dataverse.app import RESOURCES, TOOLS
from askgate_dataverse.settings import DataverseSettings
from askgate_dataverse.tools.metrics import METRICS
from askgate_dataverse.writing.tools import optional_tools
from tests.faults.scenarios.acumatica import warm
from tests.support.acumatica import small_company
from tests.support.files import PROJECT

MANUAL = sorted((PROJECT / "docs").glob("*.md"))
PAGES = [*PROJECT.glob("*.md"), *MANUAL, PROJECT / "toolsets" / "README.md"]
ACUMATICA_TOOLS = [
    *ENDPOINT.tools,
    *replace(METRICS, prefix="acumatica_").tools(),
    statement_tool(settings=None),
    *READING,
    *WRITING,
]
ALL_WRITES = DataverseSettings.model_construct(
    dataverse_bulk_writes=True, dataverse_actions=("WinOpportunity",)
)
INTRODUCTION = """# Tool reference

This page shows the tools in the very words that an assistant reads. `make snapshots` generates it
from their declarations. A tool only reads, unless it is marked *Changes state*.

Some tools exist only if they are turned on: `acumatica_statement` with
[the books](acumatica.md#the-books), those from `acumatica_search_schema` on with
[records](acumatica.md#records), and Dataverse's last three with
[their settings](dataverse.md#choosing-what-can-be-changed). The tools for [metrics](metrics.md)
exist only where there is a metric. [Changing records](changes.md) explains `confirmation` and
`allowDuplicate`.
"""


def argument_rows(tool):
    schema = tool.arguments.input_schema()
    for name, field in schema["properties"].items():
        default = "required" if name in schema.get("required", ()) else field.get("default", "")
        default = str(default).lower() if isinstance(default, bool) else default
        meaning = " ".join(field.get("description", "").split()).replace("|", r"\|")
        if not all(choice in meaning for choice in field.get("enum", ())):
            meaning = f"{meaning} One of: {', '.join(field['enum'])}.".strip()
        yield name, f"| `{name}` | {field['type']} | {default} | {meaning} |"


def table(rows):
    return "\n".join(["| Argument | Type | Default | Meaning |", "|---|---|---|---|", *rows])


def has_acumatica_twin(tool):
    """Whether Acumatica has a tool that differs only by the prefix of its name."""
    return any(
        twin.name == f"acumatica_{tool.name}"
        and twin.description.replace("acumatica_", "") == tool.description
        and dict(argument_rows(twin)) == dict(argument_rows(tool))
        for twin in ACUMATICA_TOOLS
    )


def section(heading, tools):
    """An optional argument that several tools declare alike is described once."""
    shared, described = {}, [tool for tool in tools if not has_acumatica_twin(tool)]
    for (name, row), count in Counter(r for t in described for r in argument_rows(t)).most_common():
        if count > 1 and "| required |" not in row:
            shared.setdefault(name, row)
    blocks = [f"## {heading}"]
    for tool in tools:
        if has_acumatica_twin(tool):
            twin = f"acumatica_{tool.name}"
            blocks += [f"### `{tool.name}`", f"The same as [`{twin}`](#{twin})."]
            continue
        rows = dict(argument_rows(tool))
        effect = "" if tool.hints.read_only else " *Changes state.*"
        blocks += [f"### `{tool.name}`", f"{tool.description}{effect}"]
        if own := [row for name, row in rows.items() if shared.get(name) != row]:
            blocks.append(table(own))
        if names := [f"`{name}`" for name, row in rows.items() if shared.get(name) == row]:
            blocks.append(f"Shared arguments: {', '.join(names)}.")
    blocks += ["### Shared arguments", table(shared.values())]
    return "\n\n".join(blocks).replace("<", "&lt;") + "\n"


def test_the_tool_reference_is_a_snapshot_of_the_declarations():
    sections = [
        INTRODUCTION,
        section("Acumatica, at `/mcp`", ACUMATICA_TOOLS),
        section("Dataverse, at `/dataverse/mcp`", [*TOOLS, *optional_tools(ALL_WRITES)]),
        *(f"### Resource `{r.uri_template}`\n\n{r.description}\n" for r in RESOURCES),
    ]
    page = PROJECT / "docs" / "tools.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text("\n".join(sections), encoding="utf-8")

    assert page.read_text(encoding="utf-8") == "\n".join(sections)


def links(page):
    """Each link or picture within the project, as a file and the heading that it names."""
    text = page.read_text(encoding="utf-8")
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"\s]*)#?([^)"\s]*)', text)
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_to_its_heading():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_names_every_page():
    assert set(MANUAL) <= {target for target, _ in links(PROJECT / "README.md")}


def test_every_page_that_the_code_names_exists():
    folders = ("layers", "functions", "local", "benchmarks")
    sources = (path for folder in folders for path in (PROJECT / folder).rglob("*.py"))
    code = "".join(path.read_text(encoding="utf-8") for path in sources)

    assert set(re.findall(r"\bdocs/([\w-]+\.md)", code)) <= {page.name for page in MANUAL}


def python_examples(name):
    page = (PROJECT / "docs" / name).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", page, re.DOTALL)


def defined_by(example):
    names = {"__name__": __name__}
    exec(example, names)
    return names


def test_the_example_of_a_new_tool_passes_its_own_test(connect, monkeypatch):
    declaration, test, scenario = python_examples("architecture.md")
    tool = defined_by(declaration)["INQUIRY_KEYS"]
    monkeypatch.setattr(app, "ENDPOINT", replace(ENDPOINT, tools=[*ENDPOINT.tools, tool]))
    ana = connect()

    defined_by(test)["test_it_names_the_keys"](ana)
    assert eval(scenario, {"warm": warm}).act(ana)["keyFields"]


def test_the_example_of_a_sandbox_test_passes(erp, wire, ana):
    (example,) = python_examples("sandbox.md")

    defined_by(example)["test_a_new_inquiry_is_read_despite_one_failure"](erp, wire, ana)


@small_company
def test_books_and_records_need_the_canary_and_no_feed(erp, connect):
    erp.remove_feeds()
    ana = connect(
        ACUMATICA_GATE="required", ACUMATICA_BOOKS="ledger", ACUMATICA_ENTITIES="Customer"
    )

    assert ana.call("acumatica_statement", statement="trial_balance")["complete"]
    assert ana.call("acumatica_list_entities", entityName="Customer", topN=1)["results"]
