"""A LangGraph store that keeps each item as a belief. It needs `cognition-ledger[langgraph]`."""

import asyncio
import logging
import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from ledger.client.calls import PAGE_SIZE
from ledger.client.clients import AsyncClient, Client
from ledger.domain.beliefs.items import (
    STORE_ITEM,
    STORE_PREFIX,
    Path,
    is_store_item,
    place_of,
    subject_of,
)
from ledger.wire.beliefs import Belief
from ledger.wire.errors import ConflictError, ForbiddenError, LedgerError, ValidationError
from ledger.wire.time import Time

try:
    from langgraph.store import base
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "LangGraph is an extra: install cognition-ledger[langgraph]"
    ) from error

__all__ = ["LedgerStore"]

_SPARE_LIFE = 1.1
_MOST_TTL = 10**9
_PROJECT_LABELS = 2
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}

_log = logging.getLogger("ledger")


class LedgerStore(base.BaseStore):
    """Serves sync and async graphs, with either kind of client.

    user_of: gives the user who owns a namespace, or None, so that erasing the user takes its items.
    ttl: its `default_ttl` and `refresh_on_read`. An item that has expired is never read.
    strict: False lets a graph go on in an outage: reads find nothing, and writes may be lost.
    """

    supports_ttl = True

    def __init__(
        self,
        client: Client | AsyncClient,
        *,
        user_of: Callable[[Path], str | None] | None = None,
        ttl: base.TTLConfig | None = None,
        strict: bool = True,
    ) -> None:
        self._client = client.as_sync()
        self._user_of = user_of
        self._strict = strict
        self.ttl_config = ttl

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As in LangGraph's own stores, a batch's reads do not see its writes."""
        ops = list(ops)
        for op in ops:
            base.validate_op_namespace(op)
            if isinstance(op, base.PutOp):
                _require_ttl(op.ttl)
        results: list[base.Result] = [
            None if isinstance(op, base.GetOp | base.PutOp) else [] for op in ops
        ]
        try:
            results = [self._answer(op) for op in ops]
            for put in {op[:2]: op for op in ops if isinstance(op, base.PutOp)}.values():
                while not (self._delete(put) if put.value is None else self._put(put)):
                    pass
        except LedgerError as error:
            if self._strict or not error.retryable:
                raise
            _log.warning("The graph goes on without its store: %s: %s", type(error).__name__, error)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _answer(self, op: base.Op) -> base.Result:
        if isinstance(op, base.GetOp):
            held = self._held(op.namespace, op.key)
            if held and op.refresh_ttl:
                self._refresh(held[0])
            return base.Item(**_fields_of(held[0])) if held else None
        if isinstance(op, base.SearchOp):
            return self._search(op)
        return self._namespaces(op) if isinstance(op, base.ListNamespacesOp) else None

    def _held(self, namespace: Path, key: str) -> list[Belief]:
        """Newest first. Two writers that make one key at once leave two, and the newest counts."""
        return self._client.assertions.query(subject_of(namespace, key), predicate=STORE_ITEM)

    def _delete(self, op: base.PutOp) -> bool:
        """False if the item was replaced meanwhile, as by a read that refreshed it."""
        held = reversed(self._held(op.namespace, op.key))
        retracted = [self._client.assertions.retract(belief.id) for belief in held]
        return not any(belief.superseded_by for belief in retracted)

    def _put(self, op: base.PutOp) -> bool:
        """False if the item was replaced, or expired, meanwhile."""
        assertions, held = self._client.assertions, self._held(op.namespace, op.key)
        marks: dict[str, Any] = {}
        if op.index is not None and "$" not in (op.index or ()):
            texts = [
                text for path in op.index or () for text in base.get_text_at_path(op.value, path)
            ]
            marks["indexed"] = texts or False
        if op.ttl is not None:
            marks["ttl_minutes"] = op.ttl
        if not held:
            assertions.create(
                subject_of(op.namespace, op.key),
                STORE_ITEM,
                op.value,
                project=_project(op.namespace),
                user_id=self._user_of(op.namespace) if self._user_of else None,
                metadata=marks,
                valid_to=_end_after(op.ttl),
            )
            return True
        current, *older = held
        for belief in older:
            if (belief.user_id, belief.agent_id) == (current.user_id, current.agent_id):
                assertions.retract(belief.id)
        return self._replace(current, op.value, marks, _end_after(op.ttl))

    def _refresh(self, item: Belief) -> None:
        """A refresh is a write, so it adds some time to spare, in which reads write nothing."""
        ttl = item.metadata.get("ttl_minutes")
        if ttl and (end := _end_after(ttl)) and item.valid_to and item.valid_to < end:
            marks = item.metadata | {"updated_at": _time_of(item, "updated_at").text}
            with suppress(ForbiddenError):  # A reader's key reads, and refreshes nothing.
                self._replace(item, item.value, marks, _end_after(ttl * _SPARE_LIFE))

    def _replace(
        self, item: Belief, value: Any, marks: dict[str, Any], end: datetime | None
    ) -> bool:
        marks = marks | {"created_at": _time_of(item, "created_at").text}
        try:
            self._client.assertions.supersede(item.id, value, metadata=marks, valid_to=end)
        except (ConflictError, ValidationError):
            if item.id in [one.id for one in self._held(*place_of(item))]:
                raise
            return False
        return True

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """Hits first. As in LangGraph's own stores, other items fill the page, without a score."""
        wanted, prefix = op.offset + op.limit, _normal(op.namespace_prefix)
        scored = self._hits(op, prefix, wanted) if op.query and op.query.strip() and wanted else []
        if len(scored) < wanted:
            shown = {belief.subject for belief, _score in scored}
            rest = [one for one in self._under(prefix) if one.subject not in shown]
            scored += [(one, None) for one in rest if _passes(one.value, op.filter or {})]
        page = scored[op.offset : wanted]
        for belief, _score in page if op.refresh_ttl else ():
            self._refresh(belief)
        return [base.SearchItem(**_fields_of(belief), score=score) for belief, score in page]

    def _hits(
        self, op: base.SearchOp, prefix: Path, wanted: int
    ) -> list[tuple[Belief, float | None]]:
        project = _project(prefix) if len(prefix) >= _PROJECT_LABELS else None
        for limit in min(2 * wanted, PAGE_SIZE), PAGE_SIZE:
            hits = self._client.recall(
                op.query or "",
                kinds=["belief"],
                project=project,
                limit=limit,
                reinforce=False,
                all_users=True,  # The namespace says whose items are meant.
            )
            scores = {hit.id: hit.final_score for hit in hits}
            found = [
                belief
                for belief in _items_among([hit.belief for hit in hits if hit.belief], prefix)
                if _passes(belief.value, op.filter or {})
            ]
            if len(found) >= wanted or len(hits) < limit:
                break
        return sorted(
            ((one, scores[one.id]) for one in found), key=lambda pair: -scores[pair[0].id]
        )

    def _under(self, prefix: Path) -> list[Belief]:
        project = _project(prefix) if len(prefix) >= _PROJECT_LABELS else None
        beliefs = self._client.assertions.list(predicate=STORE_ITEM, project=project)
        return _items_among(beliefs, prefix)

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Path]:
        conditions = [(one.match_type, _normal(one.path)) for one in op.match_conditions or ()]
        exact = (path for kind, path in conditions if kind == "prefix" and "*" not in path)
        known = {place_of(belief)[0] for belief in self._under(next(exact, ()))}
        matching = (one for one in known if all(_matches(one, *pair) for pair in conditions))
        return sorted({one[: op.max_depth] for one in matching})[op.offset : op.offset + op.limit]


def _project(namespace: Path) -> str:
    return STORE_PREFIX + ".".join(namespace[:_PROJECT_LABELS])


def _normal(path: Path) -> Path:
    return tuple(unicodedata.normalize("NFC", label) for label in path)


def _items_among(beliefs: list[Belief], prefix: Path) -> list[Belief]:
    """The newest belief of each key, the last put first. A refresh moves none, or pages would."""
    newest: dict[str, Belief] = {}
    for belief in sorted(beliefs, key=lambda one: -one.position):
        if is_store_item(belief) and place_of(belief)[0][: len(prefix)] == prefix:
            newest.setdefault(belief.subject, belief)
    return sorted(newest.values(), key=lambda one: _time_of(one, "updated_at"), reverse=True)


def _time_of(belief: Belief, name: str) -> Time:
    return Time.of(belief.metadata.get(name, belief.recorded_at))


def _now() -> datetime:
    return datetime.now(UTC)


def _end_after(minutes: float | None) -> datetime | None:
    return None if minutes is None else _now() + timedelta(minutes=minutes)


def _require_ttl(minutes: object) -> None:
    if minutes is not None and not (isinstance(minutes, int | float) and 0 < minutes <= _MOST_TTL):
        raise ValidationError(f"must be minutes above 0, and at most {_MOST_TTL}", field="ttl")


def _fields_of(belief: Belief) -> dict[str, Any]:
    namespace, key = place_of(belief)
    times = {name: _time_of(belief, name) for name in ("created_at", "updated_at")}
    return {"namespace": namespace, "key": key, "value": belief.value, **times}


def _matches(namespace: Path, kind: str, path: Path) -> bool:
    part = namespace[: len(path)] if kind == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(
        wanted in ("*", label) for wanted, label in zip(path, part, strict=True)
    )


def _passes(value: Any, wanted: Any) -> bool:
    """A filter is a value to equal, or a dict of operators, or a dict of filters by field."""
    if not isinstance(wanted, Mapping):
        return _equals(value, wanted)
    return all(
        _compares(value, name, one)
        if name.startswith("$")
        else isinstance(value, dict) and _passes(value.get(name), one)
        for name, one in wanted.items()
    )


def _equals(value: Any, other: Any) -> bool:
    """As in JSON, where 1 is 1.0 but is not true."""
    if isinstance(value, list) and isinstance(other, list | tuple):
        return len(value) == len(other) and all(map(_equals, value, other))
    if isinstance(value, dict) and isinstance(other, Mapping):
        return value.keys() == other.keys() and all(_equals(value[k], other[k]) for k in value)
    return isinstance(value, bool) == isinstance(other, bool) and bool(value == other)


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return _equals(value, other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValidationError(f"unknown operator {name!a}", field="filter")
    if isinstance(value, bool) != isinstance(other, bool):
        return False
    try:
        return bool(_ORDERINGS[name](value, other))
    except TypeError:  # A field that is missing, or of another kind, is neither more nor less.
        return False
