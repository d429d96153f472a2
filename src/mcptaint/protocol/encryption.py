"""Encrypted lines of a native log, as the hook keeps them.

The data is XORed with the output of SHAKE-256 over the key and a random nonce. That hides it from whoever has
the log without the key. Nothing authenticates it: with a wrong key, or after damage, it is just not JSON.
"""

from __future__ import annotations

import json
import os
from binascii import a2b_base64, b2a_base64
from hashlib import shake_256
from typing import Any

from mcptaint.errors import UserError
from mcptaint.files import read_text

KEY_SIZE = 32  # bytes, kept as hex
_NONCE_SIZE = 16


def key_file(log: str) -> str:
    """Beside the log's folder and not in it, so that a copy of the logs does not carry their key."""
    return os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(log))), "key")


def read_key(path: str) -> bytes:
    key = read_text(path).strip().encode()
    if len(key) != 2 * KEY_SIZE:
        raise UserError(f"{path} is not the key that the hook wrote")
    return key


def encrypt(key: bytes, value: Any) -> str:
    """A JSON value, as base64."""
    return b2a_base64(encrypt_bytes(key, json.dumps(value).encode()), newline=False).decode()


def decrypt(key: bytes, text: str | bytes) -> Any:
    """Raises `ValueError` unless `text` was encrypted with this key."""
    return json.loads(decrypt_bytes(key, a2b_base64(text)).decode())


def encrypt_bytes(key: bytes, data: bytes) -> bytes:
    nonce = os.urandom(_NONCE_SIZE)
    return nonce + _xor(key + nonce, data)


def decrypt_bytes(key: bytes, data: bytes) -> bytes:
    return _xor(key + data[:_NONCE_SIZE], data[_NONCE_SIZE:])


def _xor(seed: bytes, data: bytes) -> bytes:
    return (int.from_bytes(data) ^ int.from_bytes(shake_256(seed).digest(len(data)))).to_bytes(len(data))
