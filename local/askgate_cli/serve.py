"""`askgate serve`."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from askgate_cli.gateway.stack import Gateway

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks one.")]
DEFAULT_PORT = 8765


def serve(port: Port = DEFAULT_PORT) -> None:
    """Run the stack on this machine, without AWS. Settings come from environment variables."""
    with running_stack(os.environ, port, sys.stdout) as gateway:
        typer.echo(f"askgate is serving at {gateway.url}. Press Ctrl-C to stop.", err=True)
        wait_for_interrupt()


@contextmanager
def running_stack(settings: Mapping[str, str], port: int, log: IO[Any]) -> Iterator["Gateway"]:
    # moto takes a second to import, which the other commands need not pay.
    from askgate_cli.gateway.stack import StackError, local_stack

    try:
        with local_stack(settings, port, log) as gateway:
            yield gateway
    except StackError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None


def wait_for_interrupt() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Event().wait()
