import pytest

from tests.faults.silence import Silence


@pytest.fixture
def staged(stack, host, aws_wire, clock, monkeypatch):
    """Sets up a Stage of the given class."""
    silence = Silence(clock, monkeypatch)
    return lambda stage, **settings: stage(
        stack, host("faults"), aws_wire, clock, silence, **settings
    )
