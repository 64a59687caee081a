"""Saved queries as named, read-only tools, from an operator's JSON files.

folder finds the files, library reads them, a connector plans each query, and serving turns the
plans into endpoints. Nothing is imported here, so that an empty folder costs a function nothing.
"""
