import os
import re

from askgate.caveats import WarningCode
from askgate.codes import Code
from tests.deployment.test_refusal_codes import SOURCES
from tests.support.files import PROJECT

TABLE_HEAD = "| Code | Meaning |\n|---|---|\n"


def test_the_page_of_warnings_ends_with_a_snapshot_of_the_catalogue():
    rows = (f"| `{code}` | {code.meaning} |\n" for code in sorted(WarningCode))
    page = PROJECT / "docs" / "warnings.md"
    prose, _ = page.read_text(encoding="utf-8").split(TABLE_HEAD)
    text = prose + TABLE_HEAD + "".join(rows)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(text, encoding="utf-8")

    assert page.read_text(encoding="utf-8") == text


def test_each_code_of_the_catalogue_is_used():
    source = "".join(path.read_text(encoding="utf-8") for path in SOURCES)
    assert set(re.findall(r"WarningCode\.([A-Z_]+)", source)) == set(WarningCode.__members__)


def test_every_warning_and_refusal_has_words_for_a_person():
    jargon = re.compile(r"[`_]|\b(?i:sql|null|join|cursor|dataset|query|odata|json|yaml)s?\b")
    words = {code: (code.headline, code.next_step) for code in (*WarningCode, *Code)}

    without = [code for code, texts in words.items() if not all(t.endswith(".") for t in texts)]
    assert without == [], "Give each a headline and a next step, as its neighbours have."
    assert [text for texts in words.values() for text in texts if jargon.search(text)] == []
