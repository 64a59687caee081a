"""The commands."""

import typer

from askgate_cli.serve import serve

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def askgate() -> None:
    """Safe, exact answers for AI agents from business systems."""


app.command()(serve)
