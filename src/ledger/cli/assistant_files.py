"""Change our entry in an assistant's file, and nothing else: the rest is its owner's."""

import json
import re
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import click
import tomlkit
from tomlkit.exceptions import TOMLKitError

from ledger.cli.assistants import ServerConfig

ENTRY = "ledger"

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_LINE_END = re.compile(r"\r?\n")
_KEY = re.compile(rf"[\s,]*({_STRING})\s*:\s*")


class ConfigFile:
    """A file that cannot be understood is left for its owner to mend."""

    def __init__(self, path: Path, section: str) -> None:
        self._path, self._section = path, section
        self._parse, self._edit = _FORMATS[section]
        try:
            self._text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
            config = self._parse(self._text)
        except (OSError, ValueError) as error:
            raise self.refusal(f"cannot read {path}: {error}") from None
        if not isinstance(config, dict) or not isinstance(config.get(section, {}), dict):
            raise self.refusal(f"{path} has no object for {section}")
        self.config = config

    @property
    def entry(self) -> ServerConfig | None:
        found = self.config.get(self._section, {}).get(ENTRY)
        return found if isinstance(found, dict) else None

    def text_with(self, entry: ServerConfig | None) -> str:
        """None removes ours. The new text is read back, to be sure that no more has changed."""
        servers = {**self.config.get(self._section, {}), ENTRY: entry}
        if entry is None:
            del servers[ENTRY]
        with suppress(ValueError, TypeError, TOMLKitError):
            text = self._edit(self._text, self._section, entry)
            found = {self._section: {}, **self._parse(text)}
            if found == {**self.config, self._section: servers}:
                return text
        raise self.refusal(f"take the entry {ENTRY} out of {self._path} by hand, then try again")

    def write(self, text: str, *, has_secret: bool) -> None:
        """Whole or not at all. A link is followed, and a secret is for the owner alone."""
        path = self._path.resolve()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                draft.write_bytes(text.encode(errors="backslashreplace"))
                draft.chmod(0o600)
                if path.exists() and not has_secret:
                    shutil.copymode(path, draft)
                draft.replace(path)
        except OSError as error:
            raise click.ClickException(f"cannot write {path}: {error.strerror}") from None

    def refusal(self, cause: str) -> click.ClickException:
        return click.ClickException(f"nothing was changed: {cause}")


def _parse_json(text: str) -> Any:
    return json.loads(text) if text.strip() else {}


def _edit_json(text: str, section: str, entry: ServerConfig | None) -> str:
    config = _parse_json(text)
    servers = config.setdefault(section, {})
    servers[ENTRY] = entry
    if entry is None:
        del servers[ENTRY]
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"


def _as_json(text: str) -> str:
    """Comments and last commas become spaces, so that every value keeps its place."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return text


def _parse_commented_json(text: str) -> Any:
    return _parse_json(_as_json(text))


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def _members(plain: str, brace: int) -> Iterator[_Member]:
    place = brace + 1
    while key := _KEY.match(plain, place):
        _, place = json.JSONDecoder().raw_decode(plain, key.end())
        yield _Member(json.loads(key[1]), key.start(1), key.end(), place)


def _edit_commented_json(text: str, section: str, entry: ServerConfig | None) -> str:
    plain = _as_json(text)
    if plain == text:
        return _edit_json(text, section, entry)
    if not plain.strip():
        return f"{text}\n{_edit_json('', section, entry)}"
    root = plain.index("{")
    servers = next((one for one in _members(plain, root) if one.name == section), None)
    if servers is None:
        return _put_first(text, root, section, {ENTRY: entry}, "\n  ")
    ours = next((one for one in _members(plain, servers.value_start) if one.name == ENTRY), None)
    if ours is not None:
        rest = text[ours.end :]
        gap = re.match(r"\s*,", _COMMENT.sub(lambda found: found[1] or " " * len(found[0]), rest))
        text = text[: ours.start] + (rest[: gap.end() - 1] + rest[gap.end() :] if gap else rest)
    return text if entry is None else _put_first(text, servers.value_start, ENTRY, entry, "\n    ")


def _put_first(text: str, brace: int, name: str, value: object, indent: str) -> str:
    member = f'\n"{name}": {json.dumps(value, indent=2, ensure_ascii=False)},'
    return text[: brace + 1] + member.replace("\n", indent) + text[brace + 1 :]


def _edit_toml(text: str, section: str, entry: ServerConfig | None) -> str:
    document = tomlkit.parse(text)
    if ENTRY in document.get(section, {}):
        del document[section][ENTRY]
    if entry is not None:
        document.setdefault(section, tomlkit.table(is_super_table=True))[ENTRY] = entry
    lines = _with_comments(_LINE_END.split(text), _LINE_END.split(tomlkit.dumps(document)))
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join(lines).rstrip() + newline


def _with_comments(before: list[str], after: list[str]) -> Iterator[str]:
    """tomlkit takes a comment above a table for the end of the table before, which may be gone."""
    for change, start, end, new_start, new_end in SequenceMatcher(a=before, b=after).get_opcodes():
        yield from after[new_start:new_end]
        if change != "equal":
            gone = (line for line in before[start:end] if line not in after)
            yield from (line for line in gone if line.lstrip().startswith("#"))


_FORMATS: dict[str, tuple[Callable[[str], Any], Callable[[str, str, ServerConfig | None], str]]] = {
    "mcpServers": (_parse_json, _edit_json),
    "hooks": (_parse_json, _edit_json),
    "servers": (_parse_commented_json, _edit_commented_json),
    "mcp_servers": (tomllib.loads, _edit_toml),
}
