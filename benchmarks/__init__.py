"""The built functions, each measured beside its baseline. docs/measurements.md has the method."""
