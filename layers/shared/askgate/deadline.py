"""The one time limit of a call."""

from dataclasses import dataclass
from typing import Any, Self

from askgate import clock

# API Gateway gives up after 30 s. The rest is for a cold start and for writing the refusal.
_MAX_SECONDS = 25.0
_SHARE_OF_LAMBDA_TIME = 0.86


@dataclass(frozen=True)
class Deadline:
    """The moment by which some work must end."""

    monotonic_end: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(clock.monotonic() + seconds)

    @classmethod
    def of_invocation(cls, lambda_context: Any) -> Self:
        seconds_left = lambda_context.get_remaining_time_in_millis() / 1000
        return cls.after(min(_MAX_SECONDS, seconds_left * _SHARE_OF_LAMBDA_TIME))

    @property
    def remaining(self) -> float:
        return max(0.0, self.monotonic_end - clock.monotonic())

    def share(self, fraction: float) -> Self:
        """An earlier deadline, for a step that must leave time for what follows it."""
        return self.after(self.remaining * fraction)
