"""Checks of an endpoint as a client meets it, and of Acumatica as askgate meets it."""
