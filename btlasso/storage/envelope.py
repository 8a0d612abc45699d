"""The file: one JSON object with the format's name, its version, a checksum and the result."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..errors import StorageError
from ..files import FilePath, write_text
from .records import pack

FORMAT_VERSION = 3


def write(result: object, path: FilePath) -> None:
    """Save a result atomically."""
    body = pack(result)
    head = {"format": "btlasso", "version": FORMAT_VERSION, "sha256": _digest(body)}
    write_text(path, json.dumps(head | {"result": body}, ensure_ascii=False) + "\n")


def read(path: FilePath) -> tuple[int, Any]:
    """The version of a file that is whole, and the JSON of its result."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise StorageError(f"{path} is damaged or is not a saved btlasso result: {error}") from None
    if not isinstance(document, dict) or document.get("format") != "btlasso":
        raise StorageError(f"{path} is not a saved btlasso result")
    version, body = document.get("version"), document.get("result")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format version {version}, newer than the version {FORMAT_VERSION} that "
            "this release reads; upgrade btlasso"
        )
    if version not in (1, 2, FORMAT_VERSION) or document.get("sha256") != _digest(body):
        raise StorageError(f"{path} is damaged: it has changed since it was saved; save it again")
    return version, body


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
