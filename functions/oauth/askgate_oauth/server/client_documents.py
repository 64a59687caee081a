"""Client ID metadata documents. Anybody chooses the URL, so it must not lead inside a network."""

import asyncio
import re
import socket
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import unquote

import httpx

from askgate import __version__
from askgate_oauth.redirects import PLAIN_URI
from askgate_oauth.server.client_metadata import (
    MAX_METADATA_BYTES,
    ClientMetadata,
    invalid_metadata,
    read_metadata,
)
from askgate_oauth.steps import OauthError

FETCH_SECONDS = 5.0
_USUAL_FRESH_SECONDS = 3600
_MOST_FRESH_SECONDS = 24 * 3600
# What lies outside it is private, or wraps an IPv4 address that may be.
_GLOBAL_UNICAST = ip_network("2000::/3")


class DocumentFault(OauthError):
    def __init__(self, fault: str) -> None:
        super().__init__("invalid_client", f"The client's metadata document {fault}.")


class DocumentUnavailable(DocumentFault):
    """A failure that says nothing about the document, so that an earlier copy may stand in."""


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def transport() -> httpx.AsyncBaseTransport:
    return httpx.AsyncHTTPTransport()


async def fetch_document(client_id: str) -> tuple[ClientMetadata, int]:
    """The document, and for how many seconds it is fresh."""
    url = _checked_url(client_id)
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            body, cache_control = await _download(url, await _public_address(url))
    except TimeoutError:
        raise DocumentUnavailable("did not arrive in time") from None
    except (OSError, UnicodeError, httpx.HTTPError):
        raise DocumentUnavailable("could not be fetched") from None
    if not body or body.lstrip().startswith(b"<"):
        raise DocumentUnavailable("was empty, or a web page came in its place")
    metadata = read_metadata(body)
    if metadata.client_id != client_id:
        raise invalid_metadata("its client_id is not the URL at which it is published")
    if (metadata.token_endpoint_auth_method or "").startswith("client_secret"):
        raise invalid_metadata("a published client cannot have a shared secret")
    return metadata, _fresh_seconds(cache_control.lower())


def _fresh_seconds(cache_control: str) -> int:
    if "no-store" in cache_control or "no-cache" in cache_control:
        return 0
    given = re.search(r"max-age=(\d{1,10})", cache_control)
    return min(int(given[1]), _MOST_FRESH_SECONDS) if given else _USUAL_FRESH_SECONDS


def _checked_url(client_id: str) -> httpx.URL:
    problem = "must be at an https:// URL with a path, and no login, fragment or dot segment"
    try:
        url = httpx.URL(client_id)
        plain = PLAIN_URI.fullmatch(client_id) and url.host and not url.userinfo
    except (httpx.InvalidURL, UnicodeError):
        raise DocumentFault(problem) from None
    dotted = {".", ".."} & set(unquote(client_id).split("/"))
    if not plain or dotted or url.scheme != "https" or url.path == "/" or (url.port or 0) > 65535:
        raise DocumentFault(problem)
    return url


async def _public_address(url: httpx.URL) -> str:
    addresses = await resolve(url.raw_host.decode(), url.port or 443)
    if not addresses or not all(map(_is_public, addresses)):
        raise DocumentFault("is not at a public address")
    # Outside a VPC, Lambda has no IPv6.
    return min(addresses, key=lambda address: ":" in address)


def _is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    return address.is_global and not address.is_multicast


async def _download(url: httpx.URL, address: str) -> tuple[bytes, str]:
    """Connect to the address that was checked, so that a second DNS answer changes nothing."""
    headers = {
        "Host": url.netloc.decode(),
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "User-Agent": f"askgate/{__version__}",
    }
    tls = {"sni_hostname": url.raw_host.decode()}
    async with (
        httpx.AsyncClient(transport=transport(), timeout=None) as client,
        client.stream("GET", url.copy_with(host=address), headers=headers, extensions=tls) as reply,
    ):
        if reply.status_code != 200:
            failure = DocumentFault if reply.status_code in (404, 410) else DocumentUnavailable
            raise failure(f"answered with HTTP {reply.status_code}")
        if reply.headers.get("content-encoding", "identity") != "identity":
            raise DocumentUnavailable("came compressed")
        body = b""
        async for chunk in reply.aiter_bytes():
            body += chunk
            if len(body) > MAX_METADATA_BYTES:
                break
    return body, reply.headers.get("cache-control", "")
