"""Connections to one system, which last as long as the container.

httpx never gives back the pool's slot of a request that is cancelled at the wrong moment, and a
full pool stalls every later call. So each request has a client to itself, which is kept only if the
request ends well.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from askgate import __version__

MAX_CONNECTIONS = 20
_CONNECT_SECONDS = 5
# Under the idle limits of common load balancers, which drop a connection without a word.
_KEEP_ALIVE_SECONDS = 50


class Connections:
    def __init__(self, transport: httpx.AsyncBaseTransport | None) -> None:
        self._transport = transport
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)
        self._idle = [self._new_client()]

    @asynccontextmanager
    async def client(self) -> AsyncIterator[httpx.AsyncClient]:
        async with self._slots:
            client = self._idle.pop() if self._idle else self._new_client()
            try:
                yield client
            except BaseException:
                if not self._transport:  # A given transport serves the other clients too.
                    await client.aclose()
                raise
            self._idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            transport=self._transport,
            # All users share the clients, so none may replay one's cookies for the next.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            headers={"Accept": "application/json", "User-Agent": f"askgate/{__version__}"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
            verify=_tls_context(),
        )


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
