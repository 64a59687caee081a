"""What runs in the child process. Only this package imports DuckDB."""
