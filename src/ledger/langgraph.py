"""A LangGraph store that keeps each item as a belief. It needs `cognition-ledger[langgraph]`."""

import asyncio
import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ledger.client.calls import PAGE_SIZE
from ledger.client.clients import AsyncClient, Client
from ledger.wire.beliefs import Belief
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time

try:
    from langgraph.store import base
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "LangGraph is an extra: install cognition-ledger[langgraph]"
    ) from error

__all__ = ["LedgerStore"]

_Path = tuple[str, ...]

_PREDICATE = "langgraph"
_PREFIX = "langgraph:"
_PROJECT_LABELS = 2
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class LedgerStore(base.BaseStore):
    """Serves sync and async graphs, with either kind of client.

    user_of: gives the user who owns a namespace, or None, so that erasing the user takes its items.
    """

    def __init__(
        self, client: Client | AsyncClient, *, user_of: Callable[[_Path], str | None] | None = None
    ) -> None:
        self._client = Client._over(client._link, client._scope, owns_link=False)
        self._user_of = user_of

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As in LangGraph's own stores, a batch's reads do not see its writes."""
        ops = list(ops)
        for op in ops:
            base.validate_op_namespace(op)
        results = [self._answer(op) for op in ops]
        for put in {op[:2]: op for op in ops if isinstance(op, base.PutOp)}.values():
            self._put(put)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _answer(self, op: base.Op) -> base.Result:
        if isinstance(op, base.GetOp):
            held = self._held(op.namespace, op.key)
            return base.Item(**_fields_of(held[0])) if held else None
        if isinstance(op, base.SearchOp):
            return self._search(op)
        return self._namespaces(op) if isinstance(op, base.ListNamespacesOp) else None

    def _held(self, namespace: _Path, key: str) -> list[Belief]:
        """Newest first. Two writers that make one key at once leave two, and the newest counts."""
        return self._client.assertions.query(_subject(namespace, key), predicate=_PREDICATE)

    def _put(self, op: base.PutOp) -> None:
        assertions, held = self._client.assertions, self._held(op.namespace, op.key)
        marks: dict[str, Any] = {"indexed": False} if op.index is False else {}
        if op.value is None:
            for belief in reversed(held):
                assertions.retract(belief.id)
        elif not held:
            assertions.create(
                _subject(op.namespace, op.key),
                _PREDICATE,
                op.value,
                project=_project(op.namespace),
                user_id=self._user_of(op.namespace) if self._user_of else None,
                metadata=marks,
            )
        else:
            current, *older = held
            for belief in older:
                if (belief.user_id, belief.agent_id) == (current.user_id, current.agent_id):
                    assertions.retract(belief.id)
            marks["created_at"] = _created_at(current).text
            # If another write came between, this one counts as made just before that.
            with suppress(ConflictError):
                if marks != current.metadata:
                    assertions.update(current.id, metadata=marks)
                assertions.supersede(current.id, op.value)

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """Hits first. As in LangGraph's own stores, other items fill the page, without a score."""
        wanted, prefix = op.offset + op.limit, _normal(op.namespace_prefix)
        scored = self._hits(op, prefix, wanted) if op.query and op.query.strip() and wanted else []
        if len(scored) < wanted:
            shown = {belief.subject for belief, _score in scored}
            rest = [one for one in self._under(prefix) if one.subject not in shown]
            scored += [(one, None) for one in rest if _passes(one.value, op.filter or {})]
        page = scored[op.offset : wanted]
        return [base.SearchItem(**_fields_of(belief), score=score) for belief, score in page]

    def _hits(
        self, op: base.SearchOp, prefix: _Path, wanted: int
    ) -> list[tuple[Belief, float | None]]:
        project = _project(prefix) if len(prefix) >= _PROJECT_LABELS else None
        for limit in min(2 * wanted, PAGE_SIZE), PAGE_SIZE:
            hits = self._client.recall(
                op.query or "", kinds=["belief"], project=project, limit=limit, reinforce=False
            )
            scores = {hit.id: hit.final_score for hit in hits}
            found = [
                belief
                for belief in _items_among([hit.belief for hit in hits if hit.belief], prefix)
                if belief.metadata.get("indexed", True) and _passes(belief.value, op.filter or {})
            ]
            if len(found) >= wanted or len(hits) < limit:
                break
        return sorted(
            ((one, scores[one.id]) for one in found), key=lambda pair: -scores[pair[0].id]
        )

    def _under(self, prefix: _Path) -> list[Belief]:
        project = _project(prefix) if len(prefix) >= _PROJECT_LABELS else None
        beliefs = self._client.assertions.list(predicate=_PREDICATE, project=project)
        return _items_among(beliefs, prefix)

    def _namespaces(self, op: base.ListNamespacesOp) -> list[_Path]:
        conditions = [(one.match_type, _normal(one.path)) for one in op.match_conditions or ()]
        exact = (path for kind, path in conditions if kind == "prefix" and "*" not in path)
        known = {_place(belief)[0] for belief in self._under(next(exact, ()))}
        matching = (one for one in known if all(_matches(one, *pair) for pair in conditions))
        return sorted({one[: op.max_depth] for one in matching})[op.offset : op.offset + op.limit]


def _subject(namespace: _Path, key: str) -> str:
    """A label is never empty and has no dot, so the first two dots end the namespace."""
    return f"{_PREFIX}{'.'.join(namespace)}..{key}"


def _place(belief: Belief) -> tuple[_Path, str]:
    labels, _, key = belief.subject.removeprefix(_PREFIX).partition("..")
    return tuple(labels.split(".")), key


def _project(namespace: _Path) -> str:
    return _PREFIX + ".".join(namespace[:_PROJECT_LABELS])


def _normal(path: _Path) -> _Path:
    return tuple(unicodedata.normalize("NFC", label) for label in path)


def _items_among(beliefs: list[Belief], prefix: _Path) -> list[Belief]:
    """The newest belief of each key, newest first."""
    newest: dict[str, Belief] = {}
    for belief in sorted(beliefs, key=lambda one: -one.position):
        is_item = belief.predicate == _PREDICATE and belief.subject.startswith(_PREFIX)
        if is_item and _place(belief)[0][: len(prefix)] == prefix:
            newest.setdefault(belief.subject, belief)
    return list(newest.values())


def _created_at(belief: Belief) -> Time:
    return Time.of(belief.metadata.get("created_at", belief.recorded_at))


def _fields_of(belief: Belief) -> dict[str, Any]:
    namespace, key = _place(belief)
    times = {"created_at": _created_at(belief), "updated_at": belief.recorded_at}
    return {"namespace": namespace, "key": key, "value": belief.value, **times}


def _matches(namespace: _Path, kind: str, path: _Path) -> bool:
    part = namespace[: len(path)] if kind == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(
        wanted in ("*", label) for wanted, label in zip(path, part, strict=True)
    )


def _passes(value: Any, wanted: Any) -> bool:
    """A filter is a value to equal, or a dict of operators, or a dict of filters by field."""
    if not isinstance(wanted, Mapping):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    return all(
        _compares(value, name, one)
        if name.startswith("$")
        else isinstance(value, dict) and _passes(value.get(name), one)
        for name, one in wanted.items()
    )


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValidationError(f"unknown operator {name!a}", field="filter")
    try:
        return bool(_ORDERINGS[name](value, other))
    except TypeError:  # A field that is missing, or of another kind, is neither more nor less.
        return False
