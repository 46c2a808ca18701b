"""Users, and their conversations."""

from typing import Annotated

from msgspec import Meta

from ledger.console.visit import ROOT, Nothing, Paging, Redirect, Screen, Shown, Visit, url
from ledger.service.audit import disclosures
from ledger.service.beliefs import relationships
from ledger.service.browsing import contexts, signals, subjects, threads, users
from ledger.service.browsing.subjects import SlotQuery
from ledger.service.decisions import decisions
from ledger.wire.common import Name, PagedPast, Past, Text
from ledger.wire.context import ContextQuery
from ledger.wire.decisions import DecisionQuery
from ledger.wire.relationships import RelationshipQuery

_USUAL_TOKENS = ContextQuery().max_tokens


class Directory(Paging, kw_only=True):
    q: Name | None = None


class UserQuery(Paging, kw_only=True):
    """The query of a user's page.

    `cursor` is for the facts, and each other list has one under its own name. With `q` or
    `tokens`, the page has the context for that question, as `agent` would get it.
    """

    id: Name
    others: Text | None = None
    threads: Text | None = None
    memories: Text | None = None
    related: Text | None = None
    q: Text | None = None
    agent: Name | None = None
    tokens: Annotated[int, Meta(ge=16, le=100_000)] | None = None


class Thread(Paging, kw_only=True):
    """The query of a thread's page.

    Without `user`, it is the turns of everyone in a thread of this name.
    """

    name: Name
    user: Name | None = None


async def listing(visit: Visit, given: Directory) -> Shown:
    query = users.UserSearch(as_of=visit.as_of, containing=given.q, cursor=given.cursor, limit=50)
    page = await visit.ask(users.query, query)
    return Shown("users.html", span=await visit.ask(subjects.span), page=page)


async def user(visit: Visit, given: UserQuery) -> Shown:
    as_of = visit.as_of

    def some(cursor: str | None, limit: int = 10) -> PagedPast:
        return PagedPast(as_of=as_of, cursor=cursor, limit=limit)

    who = await visit.ask(users.get, given.id, Past(as_of=as_of))
    facts = SlotQuery(as_of=as_of, only_holding=True, cursor=given.cursor, limit=50)
    made = DecisionQuery(as_of=as_of, user_id=who.id, limit=5)
    edges = RelationshipQuery(as_of=as_of, user_id=who.id, cursor=given.related, limit=10)
    asked = ContextQuery(
        as_of=as_of,
        user_id=who.id,
        agent_id=given.agent,
        query=given.q,
        max_tokens=given.tokens or _USUAL_TOKENS,
    )
    is_asked = (given.q or given.tokens) and not visit.errors
    return Shown(
        "user.html",
        tokens=asked.max_tokens,
        prompt=await visit.ask(contexts.explained, asked) if is_asked else None,
        edges=await visit.ask(relationships.query, edges),
        span=await visit.ask(subjects.span),
        user=who,
        may_disclose=visit.may(disclosures.document),
        facts=await visit.ask(subjects.slots, who.subject, facts),
        others=await visit.ask(users.about_others, who.id, some(given.others)),
        threads=await visit.ask(threads.query, who.id, some(given.threads)),
        memories=await visit.ask(users.memories, who.id, some(given.memories)),
        signals=await visit.ask(signals.query, who.id, some(None, 5)),
        decisions=await visit.ask(decisions.query, made),
    )


async def thread(visit: Visit, given: Thread) -> Shown:
    query = PagedPast(as_of=visit.as_of, user_id=given.user, cursor=given.cursor, limit=50)
    page = await visit.ask(threads.turns, given.name, query)
    return Shown("thread.html", span=await visit.ask(subjects.span), thread=given, page=page)


async def turn(visit: Visit, memory_id: str, _given: Nothing) -> Redirect:
    """To its place in its thread or, if it has none there, to its own page."""
    as_of = visit.as_of
    place = await visit.ask(threads.place, memory_id, Past(as_of=as_of))
    said = place.turn
    if said.thread is None or said.status != "active":
        return Redirect(url(f"{ROOT}/records/{said.id}", as_of=as_of))
    where = {"name": said.thread, "user": said.user_id, "cursor": place.cursor, "as_of": as_of}
    return Redirect(f"{url(f'{ROOT}/thread', **where)}#{said.id}")


SCREENS = [
    Screen("GET", "/users", listing, Directory, travels=True, typed=("q",)),
    Screen("GET", "/user", user, UserQuery, travels=True, typed=("q", "agent", "tokens")),
    Screen("GET", "/thread", thread, Thread, travels=True),
    Screen("GET", "/turns/{id:str}", turn, travels=True),
]
