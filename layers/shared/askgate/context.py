"""What a tool knows about the call that it serves."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from askgate.deadline import Deadline
from askgate.identity import Caller
from askgate.platform import Platform

SystemT = TypeVar("SystemT")


@dataclass
class Context(Generic[SystemT]):
    """`system` is the family's own long-lived state: its settings, client and caches."""

    system: SystemT
    platform: Platform
    family: str
    path: str
    caller: Caller
    deadline: Deadline
    trace_id: str
    recover: Callable[[Caller], Awaitable[Caller | None]] = field(repr=False)
