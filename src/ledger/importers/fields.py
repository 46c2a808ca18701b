"""What all readers do with a row's fields: owners, times, and the text in cells."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from ledger.domain.core.inputs import Limits, from_json
from ledger.importers.files import File, FileRow
from ledger.importers.spellings import Spellings
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[T ] *([0-9].*))?", re.I)
_CLOCK = re.compile(r"([0-9]{1,2})(:[0-9]{2}[0-9:.]*) ?(Z|UTC|[+-][0-9:]+)?", re.I)


class Options(NamedTuple):
    """What the person who imports says where the file is silent or ambiguous."""

    user_id: str | None = None
    agent_id: str | None = None
    date_format: str | None = None
    timezone: tzinfo | None = None

    def owned(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A row keeps the owners that it names. Other systems allow a number for one."""
        owned = dict(fields)
        for name, default in (("user_id", self.user_id), ("agent_id", self.agent_id)):
            given = owned.pop(name, None)
            if (owner := default if given in (None, "") else given) is not None:
                owned[name] = str(owner) if type(owner) is int else owner
        return owned

    def time(self, given: object, name: str) -> Time | None:
        if given is None or given == "":
            return None
        try:
            found, has_clock = self._read(str(given))
            if found.tzinfo is None and not has_clock:
                return Time.of(found.date())
            if found.tzinfo is None:
                found = self._placed(found)
            return Time.of(found)
        except (ValueError, OverflowError) as error:
            raise ValidationError(f"{str(given)[:60]!r} {error}", field=name) from None

    def _read(self, text: str) -> tuple[datetime, bool]:
        if self.date_format is not None:
            try:
                found = datetime.strptime(text, self.date_format)  # noqa: DTZ007
                return found, re.search("%[HIXc]", self.date_format) is not None
            except ValueError:
                pass
        day = _YEAR_FIRST.fullmatch(text)
        clock = _CLOCK.fullmatch(day[4] or "0:00") if day else None
        if day is None or clock is None:
            raise ValueError(
                f"does not fit --date-format {self.date_format}"
                if self.date_format
                else "is not like 2026-01-31; write it so, or give --date-format, such as %d/%m/%Y"
            )
        offset = (clock[3] or "").upper().replace("UTC", "Z")
        iso = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}T{clock[1]:0>2}{clock[2]}{offset}"
        try:
            return datetime.fromisoformat(iso), day[4] is not None
        except ValueError as error:
            raise ValueError(f"is no time ({error})") from None

    def _placed(self, local: datetime) -> datetime:
        if self.timezone is None:
            raise ValueError("has no offset; add one, or give --timezone, such as UTC")
        placed = local.replace(tzinfo=self.timezone)
        if placed.utcoffset() != placed.replace(fold=1).utcoffset():
            raise ValueError(f"falls in a change of the clocks in {self.timezone}; add its offset")
        return placed


def items_of(
    file: File, rows: Iterable[FileRow | BadRow], convert: Callable[[FileRow], Iterable[ImportItem]]
) -> Iterator[ImportItem | BadRow]:
    """A row gives all its items, or is bad."""
    spellings = Spellings(file.warnings)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        try:
            spellings.check(row.fields)
            yield from list(convert(row))
        except ValidationError as error:
            yield BadRow(row.line, str(error))


def truth(text: str, name: str) -> bool:
    if text.lower() not in _TRUTH:
        raise ValidationError(f"{text[:60]!r} is none of {', '.join(_TRUTH)}", field=name)
    return _TRUTH[text.lower()]


def fraction(text: str, name: str) -> float:
    """No fraction reaches a thousand, so a comma can only be a decimal mark."""
    with suppress(ValueError):
        number = float(text.removesuffix("%").replace(",", "."))
        number = round(number / 100, 12) if text.endswith("%") else number
        if 0 <= number <= 1:
            return number
    raise ValidationError(f"{text[:60]!r} is not from 0 to 1, as 0.5 or 50% is", field=name)


def json_cell(text: str, name: str, limits: Limits) -> object:
    try:
        return from_json(Any, text, limits)
    except ValidationError as error:
        raise ValidationError(error.cause, field=name) from None


def list_cell(text: str, name: str, limits: Limits) -> object:
    if text.startswith("["):
        return json_cell(text, name, limits)
    return [part.strip() for part in re.split("[,;]", text) if part.strip()]
