"""The tools, one declaration to a module."""
