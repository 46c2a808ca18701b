"""A record's thread, tags and metadata as terms that no word has, so that filters find them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from ledger.domain.core.values import canonical
from ledger.recall.texts import Indexed
from ledger.recall.words import term_for
from ledger.wire.common import Json
from ledger.wire.recall import RecallQuery


def labels_of(record: Indexed) -> tuple[int, ...]:
    return _labels(getattr(record, "thread", None), getattr(record, "tags", ()), record.metadata)


def labels_asked(query: RecallQuery) -> tuple[int, ...]:
    return _labels(query.thread, query.tags or (), query.metadata or {})


def _labels(
    thread: str | None, tags: Iterable[str], metadata: Mapping[str, Json]
) -> tuple[int, ...]:
    return (
        *([] if thread is None else [_term_of_thread(thread)]),
        *[term_for("tag", tag) for tag in tags],
        *[
            term_for("metadata", name, canonical(value).decode())
            for name, value in metadata.items()
        ],
    )


@lru_cache(maxsize=16)
def _term_of_thread(thread: str) -> int:
    return term_for("thread", thread)
