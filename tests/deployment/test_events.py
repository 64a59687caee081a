import pytest

from askgate_cli.gateway import template
from tests.support.events import EXPECTED, assert_events_are_answered
from tests.support.files import PROJECT


@pytest.mark.parametrize("name", template.functions())
def test_each_function_answers_its_stored_events(world, name):
    container = world.start(name)

    assert_events_are_answered(world, container.function, container.invoke)


def test_every_stored_event_has_an_expected_answer():
    assert {file.stem for file in (PROJECT / "events").iterdir()} == set(EXPECTED)
