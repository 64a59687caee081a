"""Signed ID tokens. One key serves every provider in a process, since making one is slow."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

_KEY_ID = "sandbox"


@cache
def _key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def signed(claims: Mapping[str, Any]) -> str:
    return jwt.encode(dict(claims), _key(), "RS256", {"kid": _KEY_ID})


def key_set() -> dict[str, Any]:
    public = RSAAlgorithm.to_jwk(_key().public_key(), as_dict=True)
    return {"keys": [{**public, "kid": _KEY_ID, "use": "sig"}]}
