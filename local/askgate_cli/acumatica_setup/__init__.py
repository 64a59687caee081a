"""The files that prepare an Acumatica tenant: the feeds, the canary and the customization."""


class SetupFailed(Exception):
    """The message tells the operator what to do."""
