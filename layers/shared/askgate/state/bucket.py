"""The private bucket, emptied daily: downloads, and sealed snapshots."""

import secrets
from dataclasses import dataclass
from typing import IO
from urllib.parse import quote

from askgate.state import aws
from askgate.state.crypto import Sealer, digest
from askgate.state.store import Table

DOWNLOAD_PATH = "/download"
LINK_SECONDS = 15 * 60


@dataclass(frozen=True)
class Bucket:
    """The stack's S3 bucket, with short links that stand for presigned ones, which models miscopy.

    `links` holds a link's id hashed and its target sealed, so a copy of that table opens nothing.
    """

    name: str
    links: Table
    sealer: Sealer

    def put(self, key: str, content: bytes) -> None:
        with aws.refusing_on_failure("S3"):
            aws.s3().put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key: str) -> bytes:
        with aws.refusing_on_failure("S3"):
            return aws.s3().get_object(Bucket=self.name, Key=key)["Body"].read()

    def offer_download(
        self, origin: str, file_name: str, content_type: str, content: bytes | IO[bytes]
    ) -> str:
        """Store a file, and return a link at our `origin` that fetches it for 15 minutes."""
        key = f"downloads/{secrets.token_urlsafe(24)}"
        with aws.refusing_on_failure("S3"):
            aws.s3().put_object(
                Bucket=self.name,
                Key=key,
                Body=content,
                ContentType=content_type,
                ContentDisposition=f"attachment; filename*=UTF-8''{quote(file_name, safe='')}",
            )
            presigned = aws.s3().generate_presigned_url(
                "get_object", Params={"Bucket": self.name, "Key": key}, ExpiresIn=LINK_SECONDS
            )
        return self._shortened(origin, presigned) if origin else presigned

    def link_target(self, link_id: str) -> str | None:
        """None if there never was such a link, or it has expired."""
        key = _link_key(link_id)
        return self.sealer.open_text(self.links.read(key).value(key, bytes), key)

    def _shortened(self, origin: str, target: str) -> str:
        # Hex, since Markdown eats `_` and `-`. In the query, since the access log records paths.
        link_id = secrets.token_hex(16)
        key = _link_key(link_id)
        self.links.put(key, self.sealer.seal(target.encode(), key), LINK_SECONDS)
        return f"{origin}{DOWNLOAD_PATH}?id={link_id}"


def _link_key(link_id: str) -> str:
    return f"download#{digest(link_id)}"
