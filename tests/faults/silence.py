"""Lets the wait for a silent peer pass on the test's clock, so that a timeout is instant.

Only the handlers' thread is affected. The sandboxes' threads keep real time.
"""

import select
import selectors
import socket
import threading
import time

_monotonic, _sleep = time.monotonic, time.sleep
_select, _readinto = selectors.DefaultSelector.select, socket.SocketIO.readinto
_LOOK_SECONDS = 0.002
# Real seconds, after which a peer that should have answered counts as silent too.
PATIENCE_SECONDS = 60


def _is_simulated():
    return threading.current_thread() is threading.main_thread()


class Silence:
    """A wire sets `upstream` when it leaves a request unanswered. The wait for it then runs out.

    AWS has a flag of its own, since botocore may wait in a thread while the event loop waits too.
    """

    def __init__(self, clock, monkeypatch):
        self._clock = clock
        self.patience = PATIENCE_SECONDS
        self.upstream, self.aws = threading.Event(), threading.Event()
        clock.hold()
        # The event loop's timeouts and botocore's pauses must follow the clock as well.
        monkeypatch.setattr(time, "monotonic", self._monotonic)
        monkeypatch.setattr(time, "sleep", self._sleep)
        monkeypatch.setattr(selectors.DefaultSelector, "select", lambda *a: self._select(*a))
        monkeypatch.setattr(socket.SocketIO, "readinto", lambda *a: self._readinto(*a))

    def _monotonic(self):
        return self._clock.monotonic() if _is_simulated() else _monotonic()

    def _sleep(self, seconds):
        (self._clock.block if _is_simulated() else _sleep)(seconds)

    def _select(self, selector, timeout=None):
        if not (_is_simulated() and timeout):
            return _select(selector, timeout)
        return self._wait(lambda: _select(selector, _LOOK_SECONDS), timeout, self.upstream)

    def _readinto(self, stream, buffer):
        peer = stream._sock
        if timeout := peer.gettimeout():
            poll = select.poll()
            poll.register(peer, select.POLLIN)
            if not self._wait(lambda: poll.poll(_LOOK_SECONDS * 1000), timeout, self.aws):
                raise TimeoutError("timed out")
        return _readinto(stream, buffer)

    def _wait(self, look, timeout, silence):
        give_up = _monotonic() + self.patience
        while not (ready := look()):
            if silence.is_set() or _monotonic() > give_up:
                silence.clear()
                self._clock.advance(timeout + 1e-6 if _is_simulated() else 0)
                break
        return ready
