"""Choosing types of event by name, as in `belief.*`."""

from collections.abc import Iterable

from ledger.wire.errors import ValidationError


def matching(patterns: Iterable[str], known: Iterable[str]) -> list[str]:
    """The known types that the patterns name, in order.

    A pattern that names none is refused, because a slip would otherwise look like a quiet log.
    """
    names, chosen = set(known), set()
    for pattern in dict.fromkeys(pattern.strip() for pattern in patterns):
        if pattern == "*" or pattern.endswith(".*"):
            found = {name for name in names if name.startswith(pattern[:-1])}
        else:
            found = names & {pattern}
        if not found:
            families = ", ".join(sorted({f"{name.partition('.')[0]}.*" for name in names}))
            raise ValidationError(
                f"`{pattern[:100]}` names no type of event; they are in {families}", field="types"
            )
        chosen |= found
    return sorted(chosen)
