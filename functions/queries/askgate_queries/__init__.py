"""Saved queries as named, read-only MCP tools."""
