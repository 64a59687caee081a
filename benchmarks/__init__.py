"""The built functions, each measured beside its baseline. docs/performance.md has the method."""
