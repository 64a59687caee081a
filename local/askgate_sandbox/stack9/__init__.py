"""A simulated Stack9, and the toolset files of the demo."""

from askgate_sandbox.stack9.sandbox import TOOLSETS_DIR, Stack9Sandbox

__all__ = ["TOOLSETS_DIR", "Stack9Sandbox"]
