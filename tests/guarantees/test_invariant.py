"""Live = rebuilt = replayed = a reference model, and answers about the past never change."""

import json

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)

from ledger.service.engine import rebuilds
from tests.support.model import UNKNOWN, YEARS, Model

USERS = st.sampled_from(["ines", "odo"])
VALUES = st.sampled_from("abc")
YEAR = st.sampled_from(YEARS)
PICK = st.integers(0, 99)


def date(year):
    return None if year in (None, UNKNOWN) else f"{year}-01-01"


def claims(beliefs):
    return sorted((one["user_id"], one["predicate"], one["value"]) for one in beliefs)


class Machine(RuleBasedStateMachine):
    def __init__(self, api):
        super().__init__()
        self.api = api
        self.model = Model()
        self.ids = []
        self.outcomes = {}
        self.signals = []
        self.erasures = 0
        self.past = []
        self.rebuilding = iter(())

    def send(self, path, body, status):
        before = self.api.position
        self.api.post(path, body, status)
        for line in self.api.get("/v1/events", after=before)["items"]:
            if line["type"] == "belief.asserted":
                self.ids.append(json.loads(line["body"])["id"])
        assert len(self.ids) == len(self.model.beliefs)

    @rule(
        user=USERS,
        predicate=st.sampled_from(["location", "location", "hobby"]),
        value=VALUES,
        start=YEAR,
        end=st.none() | st.sampled_from(YEARS[1:]),
    )
    def claim(self, user, predicate, value, start, end):
        status = self.model.claim((user, predicate), predicate == "location", value, start, end)
        claim = {"subject": f"user:{user}", "predicate": predicate, "value": value}
        claim |= {"valid_from": date(start), "valid_to": end and f"{end - 1}-12-31"}
        self.send("/v1/assertions", claim, status)

    @precondition(lambda self: self.ids)
    @rule(pick=PICK, value=VALUES, start=YEAR, correction=st.booleans())
    def supersede(self, pick, value, start, correction):
        pick %= len(self.ids)
        old = self.model.beliefs[pick]
        status = self.model.supersede(old, "location" in old.slot, value, start, correction)
        body = {"value": value, "valid_from": date(start), "correction": correction}
        self.send(f"/v1/assertions/{self.ids[pick]}/supersede", body, status)

    @precondition(lambda self: self.ids)
    @rule(pick=PICK, restore=st.booleans())
    def retract(self, pick, restore):
        pick %= len(self.ids)
        status = self.model.retract(self.model.beliefs[pick], restore)
        self.send(f"/v1/assertions/{self.ids[pick]}/retract", {"restore_previous": restore}, status)

    @rule(user=USERS, kind=st.sampled_from(["concern", "gratitude"]))
    def signal(self, user, kind):
        body = {"user_id": user, "type": kind, "content": "x", "resolve_conflicting": True}
        self.api.post("/v1/signals", body)
        if kind == "gratitude":
            self.signals = [one for one in self.signals if one != (user, "concern")]
        self.signals.append((user, kind))

    @rule(user=USERS, tenths=st.integers(0, 10), correct=st.booleans())
    def decide(self, user, tenths, correct):
        name = f"{user}-{tenths}-{self.erasures}"
        decision = dict(id=name, user_id=user, question="q", choice=1, confidence=tenths / 10)
        outcome = dict(id=f"o{self.api.position}", decision_id=name, correct=correct)
        self.api.post("/v1/decisions", {"decisions": [decision], "outcomes": [outcome]})
        self.outcomes[name] = (user, (tenths / 10 - correct) ** 2)

    @rule(user=USERS)
    def erase(self, user):
        self.api.post("/v1/erasures", {"user_id": user})
        kept = [
            pair
            for pair in zip(self.ids, self.model.beliefs, strict=True)
            if pair[1].slot[0] != user
        ]
        self.ids, self.model.beliefs = [one for one, _ in kept], [one for _, one in kept]
        self.signals = [one for one in self.signals if one[0] != user]
        self.outcomes = {name: one for name, one in self.outcomes.items() if one[0] != user}
        self.erasures += 1
        self.past = [
            (query, [one for one in answer if one["user_id"] != user])
            for query, answer in self.past
        ]

    @rule(name=st.sampled_from(["beliefs", "signals", "calibration"]))
    def rebuild(self, name):
        """The old generation is left to be cleared later, while other rules run."""
        list(self.rebuilding)
        self.rebuilding = rebuilds.rebuild(self.api.ledger, self.api.caller, name)
        next(self.rebuilding)

    @rule(year=YEAR)
    def ask(self, year):
        valid_at = f"{year}-01-01"
        answer = self.api.items("/v1/assertions", valid_at=valid_at)
        assert claims(answer) == self.model.holding(year)
        self.past.append(({"valid_at": valid_at, "as_of_position": self.api.position}, answer))

    def teardown(self):
        api = self.api
        for year in YEARS:
            self.ask(year)
        for query, answer in self.past:
            assert api.items("/v1/assertions", **query) == answer
        query, answer = self.past[0]
        to = ["--to", query["as_of_position"], "--valid-at", query["valid_at"]]
        assert api.cli_json("replay", *to)["beliefs"] == answer

        signals = [
            one for u in ("ines", "odo") for one in api.get("/v1/signals", user_id=u)["signals"]
        ]
        assert sorted((one["user_id"], one["type"]) for one in signals) == sorted(self.signals)
        errors = [error for _user, error in self.outcomes.values()]
        calibration = api.get("/v1/calibration")
        assert calibration["brier"] == (
            pytest.approx(sum(errors) / len(errors)) if errors else None
        )
        replayed = api.cli_json("replay")
        assert replayed["calibration"] == calibration
        assert replayed["beliefs"] == api.items("/v1/assertions")
        assert api.differences() == []


def test_live_equals_rebuilt_equals_replayed_and_the_past_never_changes(site):
    run_state_machine_as_test(
        lambda: Machine(site.tenant()),
        settings=settings(
            max_examples=20,
            stateful_step_count=50,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
