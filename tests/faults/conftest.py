import pytest

from tests.faults.clock import Clock


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def staged(stack, host, aws_wire, clock):
    """Sets up a Stage of the given class."""
    return lambda stage, **settings: stage(stack, host("faults"), aws_wire, clock, **settings)
