import json

from tests.support.acumatica import CLEAR
from tests.support.files import assert_snapshot


def test_the_tools_match_their_snapshot(ana):
    assert_snapshot("acumatica", ana.tools())


def test_the_tool_list_stays_within_6000_characters(ana):
    assert len(json.dumps(ana.tools(), separators=(",", ":"))) <= 6000


def test_every_tool_that_only_reads_says_so(ana):
    others = [tool["name"] for tool in ana.tools() if not tool["annotations"]["readOnlyHint"]]

    assert others == [CLEAR]
