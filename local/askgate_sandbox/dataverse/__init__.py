"""A simulated Dataverse environment, as Microsoft or as xrmverse serves it."""

from askgate_sandbox.dataverse.sandbox import DataverseSandbox

__all__ = ["DataverseSandbox"]
