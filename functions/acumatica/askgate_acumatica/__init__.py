"""Acumatica Generic Inquiries as MCP tools, behind an opt-in gate."""
