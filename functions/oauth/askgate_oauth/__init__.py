"""The OAuth 2.1 authorization server of all families."""
