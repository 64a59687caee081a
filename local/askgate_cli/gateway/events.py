"""HTTP to and from API Gateway's payload format 2.0."""

import base64
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from askgate import clock


@dataclass
class LambdaContext:
    """The part of Lambda's context object that the functions use."""

    seconds: float
    function_name: str = ""
    aws_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    _started: float = field(default_factory=clock.monotonic)

    def get_remaining_time_in_millis(self) -> int:
        return int((self._started + self.seconds - clock.monotonic()) * 1000)


def to_event(
    method: str,
    target: str,
    headers: Iterable[tuple[str, str]],
    body: bytes,
    *,
    domain: str,
    route_key: str = "$default",
) -> dict[str, Any]:
    """`target` is the request's path and query, as sent."""
    path, _, query = target.partition("?")
    joined: dict[str, str] = {}
    cookies: list[str] = []
    for name, value in ((name.lower(), value) for name, value in headers):
        if name == "cookie":
            cookies += value.split("; ")
        else:
            joined[name] = f"{joined[name]},{value}" if name in joined else value
    optional = {
        "cookies": cookies,
        "queryStringParameters": dict(parse_qsl(query)),
        "body": base64.b64encode(body).decode(),
    }
    return {
        "version": "2.0",
        "routeKey": route_key,
        "rawPath": path,
        "rawQueryString": query,
        "headers": joined,
        "requestContext": {
            "domainName": domain,
            "http": {
                "method": method,
                "path": unquote(path),
                "protocol": "HTTP/1.1",
                "sourceIp": "127.0.0.1",
                "userAgent": joined.get("user-agent", ""),
            },
            "requestId": str(uuid.uuid4()),
            "routeKey": route_key,
            "stage": "$default",
            "timeEpoch": int(clock.now() * 1000),
        },
        "isBase64Encoded": bool(body),
        **{key: value for key, value in optional.items() if value},
    }


def from_result(result: Mapping[str, Any]) -> tuple[int, list[tuple[str, str]], bytes]:
    """A handler's result as status, headers and body."""
    body = result.get("body", "")
    cookies = [("set-cookie", cookie) for cookie in result.get("cookies", ())]
    return (
        result["statusCode"],
        [*result.get("headers", {}).items(), *cookies],
        base64.b64decode(body) if result.get("isBase64Encoded") else body.encode(),
    )
