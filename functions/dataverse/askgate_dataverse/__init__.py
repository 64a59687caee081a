"""The Dataverse Web API as MCP tools."""
