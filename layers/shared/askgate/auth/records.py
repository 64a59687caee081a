"""The sign-in table's lasting items.

    access token ─┐
                  ├─ Connection (one client's sign-in) ── Grant (one user at one system)
    refresh token ┘

A token is good while its own item, its connection and its grant all exist. Deleting a connection
signs one client out, and deleting a grant signs out all of that user's clients.
"""

import re
import secrets
from dataclasses import dataclass, field
from typing import Self

import msgspec

from askgate.auth.audiences import Audience
from askgate.state.crypto import digest
from askgate.state.kept_rows import kept_rows_key
from askgate.state.store import Stored, Table

GRANT_PREFIX = "grant#"
_TOKEN = re.compile(r"(access|refresh|code)\.([0-9a-f]{32}\.[0-9a-f]{32})\.([\w-]{43})", re.ASCII)


class Grant(msgspec.Struct, frozen=True, kw_only=True):
    """One user's sign-in at one upstream.

    `generation` outlasts a new sign-in but not a deletion, so that no ended token revives.
    """

    family: str
    user: str
    generation: str
    # Other names by which an operator may know the user, such as an email address.
    aliases: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    groups_from_id_token: bool = False
    groups_problem: str = ""
    sealed_access_token: bytes
    sealed_refresh_token: bytes | None = None
    sealed_id_token: bytes | None = None
    upstream_expires_at: float
    refreshed_at: float = 0
    checked_at: float = 0

    @property
    def kept_rows_key(self) -> str:
        return kept_rows_key(self.family, self.user, self.generation)


class Head(msgspec.Struct, frozen=True, array_like=True):
    """A refresh token, by a short hash, and when the grace of those that it retired began."""

    id: str
    since: float


class Connection(msgspec.Struct, frozen=True):
    """One client's sign-in. `scopes` are those that the consent page added to the endpoint's.

    `withheld` are the powers of the endpoint's own scope that the user did not allow.
    `heads` end with the refresh token that was last used. The first, empty one stands for the code.
    """

    generation: str
    client: str
    origin: str
    resource: Audience
    scopes: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    heads: tuple[Head, ...] = (Head("", 0),)


class Issued(msgspec.Struct, frozen=True):
    """The item of an access or refresh token. `parent` is the head that it was issued for."""

    parent: str = ""
    # If it was issued for a token in its grace, when that grace began.
    forked_at: float | None = None
    # An earlier release wrote this, at a refresh token's first use, which spent it.
    used_at: float | None = None


@dataclass(frozen=True)
class ValidToken:
    """A live token's record, with its connection and its grant."""

    issued: Issued
    connection: Stored[Connection]
    grant: Grant


@dataclass(frozen=True)
class SignInRef:
    """The ids of a grant and a connection. They are no credential: no route takes them."""

    grant_id: str
    connection_id: str

    @classmethod
    def parse(cls, text: str) -> Self:
        grant, _, connection = text.partition(".")
        return cls(grant, connection)

    @property
    def text(self) -> str:
        return f"{self.grant_id}.{self.connection_id}"

    @property
    def connection_key(self) -> str:
        return f"connection#{self.connection_id}"

    @property
    def grant_key(self) -> str:
        return GRANT_PREFIX + self.grant_id

    def read(self, table: Table) -> tuple[Connection, Grant] | None:
        """None once either has expired or somebody has ended it."""
        items = table.read(self.connection_key, self.grant_key)
        connection = items.value(self.connection_key, Connection)
        grant = items.value(self.grant_key, Grant)
        if connection and grant and connection.generation == grant.generation:
            return connection, grant
        return None


@dataclass(frozen=True)
class Token:
    """A token that askgate issued.

    It carries the ids of its grant and connection, so that one read finds all three items.
    """

    kind: str
    sign_in: SignInRef
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)

    @classmethod
    def parse(cls, text: str, *kinds: str) -> Self | None:
        match = _TOKEN.fullmatch(text)
        return (
            cls(match[1], SignInRef.parse(match[2]), match[3])
            if match and match[1] in kinds
            else None
        )

    @property
    def text(self) -> str:
        return f"{self.kind}.{self.sign_in.text}.{self.secret}"

    @property
    def key(self) -> str:
        return f"{self.kind}#{digest(self.text)}"

    def validate(self, table: Table) -> ValidToken | None:
        """What the token points to, unless it has expired or somebody has ended it."""
        items = table.read(self.key, self.sign_in.connection_key, self.sign_in.grant_key)
        issued = items.value(self.key, Issued)
        connection = items.get(self.sign_in.connection_key, Connection)
        grant = items.value(self.sign_in.grant_key, Grant)
        if issued and connection and grant and connection.value.generation == grant.generation:
            return ValidToken(issued, connection, grant)
        return None


def grant_id(family: str, upstream: str, user: str) -> str:
    return digest(family, upstream.rstrip("/"), user)[:32]
