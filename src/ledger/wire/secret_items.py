"""Masks the secrets in a session's item, and leaves it valid for the model's provider."""

import json
import re

from ledger.wire.common import Json
from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import mask, names_a_secret

_ID = re.compile(r"^ids?$|(?<!key)_ids?$|(?<=[a-z])(?<!Key)Ids?$")
_OPAQUE = re.compile(r"^(?:encrypted_|provider_)|signature$|^(?:fingerprint|file_data|data)$")
"""The provider's own fields, which it checks or decodes."""
_LEAST_CHARACTERS = 3


def mask_item(item: Json) -> tuple[Json, int]:
    """A masked copy, and the number of secrets. Masking that changes nothing."""
    walk = _Walk()
    return walk.value(item, "", in_text=False), walk.count


class _Walk:
    """One pass over a session item, which masks its texts.

    `in_text`: the value is from JSON inside a string, such as a tool's arguments or result.
    """

    def __init__(self) -> None:
        self.count = 0

    def value(self, value: Json, name: str, *, in_text: bool) -> Json:
        if _ID.search(name) or (not in_text and _OPAQUE.search(name)):
            return value
        if isinstance(value, dict):
            return self._fields(value, in_text=in_text)
        if isinstance(value, list | tuple):
            return [self.value(part, name, in_text=in_text) for part in value]
        if not (isinstance(value, str) or (in_text and type(value) is int)):
            return value
        text = str(value)
        if text != MARK and len(text) >= _LEAST_CHARACTERS and names_a_secret(name):
            self.count += 1
            return MARK
        masked = self._text(text)
        return value if masked == text else masked

    def _fields(self, fields: dict[str, Json], *, in_text: bool) -> dict[str, Json]:
        if fields.get("type") == "image_generation_call":
            return fields
        masked = {
            name: self.value(part, str(name), in_text=in_text) for name, part in fields.items()
        }
        is_signed = fields.get("type") == "reasoning" and fields.get("encrypted_content")
        if is_signed and masked.get("content") != fields.get("content"):
            masked["content"] = []  # A provider refuses thinking that differs from its signature.
        return masked

    def _text(self, text: str) -> str:
        if re.fullmatch(r"data:[\w/+.-]{1,100};base64,[\w+/=]*", text):
            return text
        if text.lstrip().startswith(("{", "[")):
            before = self.count
            try:
                inner = self.value(json.loads(text), "", in_text=True)
            except (ValueError, RecursionError):
                self.count = before
            else:
                return text if self.count == before else json.dumps(inner, ensure_ascii=False)
        masked, count = mask(text)
        self.count += count
        return masked
