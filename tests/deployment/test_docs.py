import os
import re
from collections import Counter
from dataclasses import replace

from askgate_acumatica.app import ENDPOINT
from askgate_acumatica.tools.entities import READING, WRITING
from askgate_dataverse.app import RESOURCES, TOOLS
from askgate_dataverse.tools.metrics import METRICS
from tests.support.files import PROJECT

MANUAL = sorted((PROJECT / "docs").glob("*.md"))
PAGES = [*PROJECT.glob("*.md"), *MANUAL, PROJECT / "toolsets" / "README.md"]
ACUMATICA_METRICS = replace(METRICS, prefix="acumatica_").tools()
INTRODUCTION = """# Tool reference

This page shows the tools in the very words that an assistant reads. `make snapshots` generates it
from their declarations.

The tools for Acumatica's [records](acumatica.md#records), from `acumatica_search_schema` on, exist
only if records are turned on. Those for [metrics](metrics.md) exist only where there is a metric.
Other pages describe [`acumatica_statement`](books.md), Dataverse's optional
[`update_records`, `link_records` and `run_action`](changes.md), and [saved queries](toolsets.md).
"""


def argument_rows(tool):
    schema = tool.arguments.input_schema()
    for name, field in schema["properties"].items():
        default = "required" if name in schema.get("required", ()) else field.get("default", "")
        default = str(default).lower() if isinstance(default, bool) else default
        meaning = " ".join(field.get("description", "").split()).replace("|", r"\|")
        yield name, f"| `{name}` | {field['type']} | {default} | {meaning} |"


def table(rows):
    return "\n".join(["| Argument | Type | Default | Meaning |", "|---|---|---|---|", *rows])


def section(heading, tools):
    """An optional argument that several tools declare alike is described once."""
    shared = {}
    for (name, row), count in Counter(r for t in tools for r in argument_rows(t)).most_common():
        if count > 1 and "| required |" not in row:
            shared.setdefault(name, row)
    blocks = [f"## {heading}"]
    for tool in tools:
        rows = dict(argument_rows(tool))
        effect = "Reads only." if tool.hints.read_only else "Changes state."
        blocks += [f"### `{tool.name}`", f"{tool.description} *{effect}*"]
        if own := [row for name, row in rows.items() if shared.get(name) != row]:
            blocks.append(table(own))
        if names := [f"`{name}`" for name, row in rows.items() if shared.get(name) == row]:
            blocks.append(f"Shared arguments: {', '.join(names)}.")
    blocks += ["### Shared arguments", table(shared.values())]
    return "\n\n".join(blocks).replace("<", "&lt;") + "\n"


def test_the_tool_reference_is_a_snapshot_of_the_declarations():
    sections = [
        INTRODUCTION,
        section("Acumatica, at `/mcp`", (*ENDPOINT.tools, *ACUMATICA_METRICS, *READING, *WRITING)),
        section("Dataverse, at `/dataverse/mcp`", TOOLS),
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
