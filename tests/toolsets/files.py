"""Folders of toolset files, as an operator would write them."""

import json
import shutil

from askgate_sandbox.stack9 import TOOLSETS_DIR

PAGED = {"page": "{{page}}", "limit": "{{limit}}"}
OPEN_TO_SUPPORT = {
    "administrators": ["group:admins"],
    "apps": {"crm": {"Basic": ["group:support"]}},
    "screens": {"list": {"q": "Basic"}},
}


def write(folder, files):
    """`files` maps each path to its JSON value, its text or its bytes. None leaves it out."""
    for name, content in files.items():
        if content is None:
            continue
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def demo_copy(folder):
    return shutil.copytree(TOOLSETS_DIR, folder, dirs_exist_ok=True)


def one_tool(query, schema=None, **tool):
    """The toolset `t`, whose tool `find` runs the query `q`, which support staff may use."""
    entry = {"key": "q", "name": "find", "description": "Finds.", "sourceType": "query"}
    return {
        "queries/q.json": {"key": "q", "name": "Q", **query},
        "mcps/t.json": {"key": "t", "tools": [{**entry, "inputSchema": schema, **tool}]},
        "screens/list.json": {"head": {"key": "list", "app": "crm"}, "listQuery": "q"},
        "entities/customer.json": (TOOLSETS_DIR / "entities/customer.json").read_bytes(),
        "permissions.json": OPEN_TO_SUPPORT,
    }


def search(body=None, *, path="/customer/search", params=PAGED, filters=(), fields=()):
    """A filter is its key, or the keys that differ from a plain one's."""
    written = [{"key": each} if isinstance(each, str) else each for each in filters]
    template = {"method": "post", "path": path, "bodyParams": body, "queryParams": params}
    return {
        "connector": "stack9_api",
        "queryTemplate": template,
        "filters": [{"field": each["key"], **each} for each in written],
        "querySearchFields": list(fields),
    }


def get(path, connector="stack9_api", **template):
    return {"connector": connector, "queryTemplate": {"method": "get", "path": path, **template}}


def inquiry(name="SO-Orders", **template):
    return {"connector": "acumatica", "queryTemplate": {"inquiryName": name, **template}}


def optional(kind="string", **more):
    return {"type": kind, "optional": True, **more}
