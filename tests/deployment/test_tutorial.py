"""The tutorial's steps, pasted into Python as a reader pastes them, against the demo's company."""

import os
import re
from datetime import date
from unittest.mock import patch

import pytest

from askgate_cli.demo import books, records
from askgate_cli.demo.world import running_sandboxes
from askgate_cli.gateway.stack import local_stack
from askgate_cli.serve import DEFAULT_PORT
from tests.support.files import PROJECT

pytestmark = pytest.mark.slow
DAY_OF_THE_FIGURES = date(2026, 12, 31)
STEP = re.compile(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.S)


@pytest.mark.usefixtures("_lasting_resources")
def test_each_step_of_the_tutorial_prints_what_the_page_shows(tmp_path, capsys):
    page = (PROJECT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    settings = {**os.environ, **books.SETTINGS, **records.SETTINGS, "ACUMATICA_AUTH": "bearer"}
    names, printed = {}, []

    # The stack points this process at its own moto, and the patch points it back afterwards.
    with (
        patch.dict(os.environ),
        running_sandboxes(DAY_OF_THE_FIGURES) as sandboxes,
        (tmp_path / "log").open("w") as log,
        local_stack(settings | sandboxes, 0, log) as gateway,
    ):
        steps = STEP.findall(page.replace(f"http://127.0.0.1:{DEFAULT_PORT}", gateway.url))
        for code, _ in steps:
            exec(code, names)
            printed.append(re.sub(r"(?<=download\?id=)\S+", "…", capsys.readouterr().out))

    assert printed == [shown for _, shown in steps]
    assert len([text for text in printed if text]) == page.count("```text") > 0
