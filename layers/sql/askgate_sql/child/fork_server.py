"""The process that has loaded DuckDB once, and forks a child for each question.

It sees no caller's SQL or rows. With each request come two sockets: the child's channel to the
function, and a lifeline, at whose end the child is killed.
"""

import os
import pickle
import select
import signal
import socket
from functools import partial
from typing import NoReturn

import duckdb

from askgate_sql.child.conversation import converse
from askgate_sql.engine.containment import Limits, limit_process, lock_database, open_database
from askgate_sql.engine.exact.rewrites import rewrite_for_exactness
from askgate_sql.engine.messages import FORK_REQUEST, MAX_TABLES, files_in
from askgate_sql.engine.statement import Statement

# What DuckDB and the engine set up for a first statement, no child has to set up again.
_WARM_UP = "SELECT sum(range::DECIMAL(21,2)) FROM range(2) WHERE range > 0"


def serve() -> None:
    """Until the function closes standard input, or dies."""
    os.environ.clear()
    control, database = socket.socket(fileno=0), open_database()
    rewrite_for_exactness(Statement.parse(database, _WARM_UP, {})).described()
    children: dict[int, int] = {}
    try:
        while True:
            ready, _, _ = select.select([0, *children], [], [])
            for lifeline in children.keys() & ready:
                _end(lifeline, children.pop(lifeline))
            if 0 in ready:
                request, ends, _, _ = socket.recv_fds(control, FORK_REQUEST.size, 2)
                if not request:
                    return
                channel, lifeline = ends
                if not (pid := os.fork()):
                    limits = Limits(*FORK_REQUEST.unpack(request))
                    _be_child(database, channel, limits, [0, lifeline, *children])
                os.close(channel)
                children[lifeline] = pid
    finally:
        for lifeline, pid in children.items():
            _end(lifeline, pid)


def _end(lifeline: int, pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    os.close(lifeline)


def _be_child(
    database: duckdb.DuckDBPyConnection, channel: int, limits: Limits, inherited: list[int]
) -> NoReturn:
    try:
        for descriptor in inherited:
            os.close(descriptor)
        limit_process(limits)
        # Otherwise each child would draw the same random numbers.
        database.execute(f"SELECT setseed({int.from_bytes(os.urandom(4)) / 2**32})")
        lock_database(database, limits)
        function = socket.socket(fileno=channel)
        function.setblocking(True)
        converse(database, partial(_receive, function), function.sendall, limits)
    finally:
        os._exit(0)


def _receive(function: socket.socket) -> object:
    """A request follows one byte, which carries its files."""
    _, descriptors, _, _ = socket.recv_fds(function, 1, MAX_TABLES)
    with function.makefile("rb") as stream:
        request = pickle.load(stream)
    for file, descriptor in zip(files_in(request), descriptors, strict=True):
        file.descriptor = descriptor
    return request
