"""Every way in which a call can end without an answer.

Refusal                 reaches the model as a tool error
├── UpstreamFailure     a business system gave no usable reply
├── StateUnavailable    DynamoDB, S3 or Secrets Manager failed
└── Forbidden           the caller may not use this endpoint (HTTP 403)
Unauthenticated         the token is missing, wrong or dead (HTTP 401)
SettingsError           the function is misconfigured and does not start
"""

from typing import Any

from pydantic import ValidationError

NOT_AN_EMPTY_RESULT = "This is a failure, not an empty result."


class Refusal(Exception):
    """A call that gives no answer, with what the model needs to get it right next time.

    `ran` is None only for a write whose outcome nobody knows. `details` become keys of the result.
    """

    def __init__(
        self, code: str, problem: str, action: str, /, *, ran: bool | None = False, **details: Any
    ) -> None:
        super().__init__(problem)
        self.code = code
        self.problem = problem
        self.action = action
        self.ran = ran
        self.details = details

    def body(self) -> dict[str, Any]:
        outcome = {"outcomeUnknown": True} if self.ran is None else {"queryRan": self.ran}
        return {
            "error": self.code,
            "problem": self.problem,
            "actionRequired": self.action,
            **outcome,
            **self.details,
        }


class UpstreamFailure(Refusal):
    """A business system could not be reached, or its reply cannot be trusted."""

    def __init__(
        self,
        problem: str,
        action: str = "Try again shortly. If it keeps failing, tell the user that it failed.",
        /,
        *,
        code: str = "upstream_unavailable",
        ran: bool | None = False,
        **details: Any,
    ) -> None:
        problem = f"{problem} {NOT_AN_EMPTY_RESULT}" if ran is False else problem
        super().__init__(code, problem, action, ran=ran, **details)


class StateUnavailable(Refusal):
    def __init__(self, service: str) -> None:
        super().__init__(
            "state_unavailable",
            f"askgate could not use its own storage ({service}). {NOT_AN_EMPTY_RESULT}",
            "Try again shortly. If it keeps failing, tell the administrator.",
        )


class Forbidden(Refusal):
    def __init__(self, problem: str) -> None:
        super().__init__("access_denied", problem, "Ask the administrator for access.")


class Unauthenticated(Exception):
    """The message goes to the client, so it never holds the token."""


class SettingsError(Exception):
    """The message names each variable at fault."""


def describe_faults(error: ValidationError) -> str:
    """Name each field at fault and why, without pydantic's echo of the value."""
    return "; ".join(
        ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
        for fault in error.errors()
    )
