from tests.cases import AGENT, MARKER, SUBJECT, USER, Call


def populate(world):
    ines, ids = world.ines, world.ids
    # All of a user's agents read the profile, so it is no secret from Ines's other agent.
    world.admin.post("/v1/users/profiles", {"user_id": USER, "email": "i@example.org"})
    world.admin.scoped(user=USER).post("/v1/agents", {"id": AGENT, "name": "Scout"})
    ines.post("/v1/users/identify", {"display_name": MARKER}, headers={"Idempotency-Key": "hello"})
    person = ines.post("/v1/users/people", {"name": MARKER, "relationship": "manages"})
    ids["relationship"] = person["relationships"][0]["id"]
    ines.post("/v1/users/rapport", {"type": "tension", "value": MARKER, "about_person": MARKER})
    ids["reminder"] = ines.post("/v1/reminders", {"content": MARKER})["id"]
    submitted = ines.post("/v1/intake", _submission(MARKER, f"{MARKER} too") | {"context": MARKER})
    ids["conflict"] = submitted["items"][1]["id"]


def _submission(*values):
    candidates = [{"subject": SUBJECT, "predicate": "employer", "value": one} for one in values]
    return {"correlation_id": values[0], "candidates": candidates}


def _for_ines(**fields):
    return lambda _ids: {"user_id": USER, **fields}


_EDGE = {"from_subject": SUBJECT, "to_subject": f"person:{MARKER}", "relationship_type": "manages"}

CALLS = {
    "POST /v1/users/profiles": Call(given=lambda _ids: {"user_id": "odo", "email": "o@x.org"}),
    "GET /v1/users/profiles": Call(differs="a profile belongs to no agent"),
    "POST /v1/users/identify": Call(given=_for_ines(display_name="Ines")),
    "POST /v1/users/people": Call(given=_for_ines(name=MARKER, relationship="manages")),
    "POST /v1/users/rapport": Call(given=_for_ines(type="gratitude", value="thanks")),
    "GET /v1/context": Call(given=_for_ines(query=MARKER)),
    "POST /v1/relationships": Call(given=lambda _ids: _EDGE),
    "GET /v1/relationships": Call(given=lambda _ids: {"subject": SUBJECT}),
    "GET /v1/relationships/{id}": Call("relationship"),
    "POST /v1/relationships/{id}/end": Call("relationship"),
    "POST /v1/relationships/{id}/retract": Call("relationship"),
    "POST /v1/agents": Call(given=lambda _ids: {"name": "Scribe"}, tenant_wide=True),
    "GET /v1/agents": Call(tenant_wide=True),
    "GET /v1/agents/{id}": Call(AGENT, tenant_wide=True),
    "PATCH /v1/agents/{id}": Call(AGENT, lambda _ids: {"name": "Spy"}, tenant_wide=True),
    "DELETE /v1/agents/{id}": Call(AGENT, tenant_wide=True),
    "GET /v1/agents/{id}/instructions": Call(AGENT, tenant_wide=True),
    "GET /v1/agents/{id}/history": Call(AGENT, tenant_wide=True),
    "POST /v1/reminders": Call(given=_for_ines(content="call back")),
    "GET /v1/reminders": Call(),
    "POST /v1/reminders/dismiss": Call(given=_for_ines(content=MARKER)),
    "GET /v1/reminders/{id}": Call("reminder"),
    "POST /v1/reminders/{id}/dismiss": Call("reminder"),
    "POST /v1/intake": Call(given=lambda _ids: _submission("Quillworks") | {"agent_id": AGENT}),
    "GET /v1/intake": Call(),
    "GET /v1/intake/pending": Call(),
    "GET /v1/intake/stats": Call(),
    "POST /v1/intake/acknowledge-all": Call(given=lambda _ids: {"agent_id": AGENT}),
    "GET /v1/intake/{id}": Call("conflict"),
    "POST /v1/intake/{id}/acknowledge": Call("conflict"),
    "POST /v1/intake/{id}/resolve": Call("conflict", lambda _ids: {"action": "replace"}),
}
