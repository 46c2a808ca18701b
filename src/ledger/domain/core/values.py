"""When two JSON values are the same, and how fractions are summed."""

from operator import attrgetter

import msgspec

from ledger.wire.common import Json

MILLION = 1_000_000

_encode_sorted = msgspec.json.Encoder(order="sorted", enc_hook=attrgetter("text")).encode


def canonical(value: Json) -> bytes:
    """One spelling per value: keys are sorted and 1.0 is 1, but true is not."""
    return _encode_sorted(value if type(value) is str else _whole_numbers(value))


def same(first: Json, second: Json) -> bool:
    return canonical(first) == canonical(second)


def millionths(fraction: float) -> int:
    """Sums of integers do not depend on their order, so aggregates are kept in these."""
    return round(fraction * MILLION)


def _whole_numbers(value: Json) -> Json:
    if value is None or type(value) is str:
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        given = msgspec.structs.asdict(value).items()
        return {name: _whole_numbers(item) for name, item in given if item is not msgspec.UNSET}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return value
