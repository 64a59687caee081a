"""Every kind of step. Each is one class, with its YAML and its XAML in both directions."""

# Importing a module registers its kinds.
from askgate_dataverse.authoring.workflows.steps import branches, calls, endings, rules, writes

__all__ = ["branches", "calls", "endings", "rules", "writes"]
