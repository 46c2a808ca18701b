import pytest

from tests.support.decisions import decision, outcome, record


def verdict(api, **query):
    """Whether d1 was right. Calibration must agree."""
    found = api.get("/v1/decisions/d1", **query)["verdict"]
    correct = found and found["correct"]
    assert api.get("/v1/calibration", bins=1, **query)["bins"][0]["accuracy"] == correct
    return correct


@pytest.mark.parametrize(
    ("choice", "answer", "correct"),
    [
        ("yes", {"correct": False}, False),
        ("yes", {"correct": True, "actual": None}, True),
        ("yes", {"correct": None, "actual": "yes"}, True),
        ("yes", {"actual": "no"}, False),
        ("12345678901234567890", {"actual": "12345678901234567891"}, False),
        ("yes", {"actual": None}, False),
        (None, {"actual": None}, True),
        ({"a": 1, "b": [2]}, {"actual": {"b": [2.0], "a": 1}}, True),
        (1, {"actual": True}, False),
        (2**64, {"actual": 2**64 + 1}, False),
    ],
)
def test_an_outcome_says_or_shows_whether_the_choice_was_right(api, choice, answer, correct):
    items = decision(choice=choice), outcome(**answer)
    record(api, *items)
    assert verdict(api) is correct
    assert record(api, *items)["skipped"] == {"decisions": 1, "outcomes": 1}


@pytest.mark.parametrize("answer", [{}, {"correct": True, "actual": "yes"}, {"correct": 1}])
def test_an_outcome_needs_exactly_one_answer(api, answer):
    problem = record(api, decision(), outcome(**answer), status=422)
    assert problem["detail"].startswith("outcomes[0].correct: ")
    assert api.position == 0


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ({"correct": True}, {"correct": False}),
        ({"correct": True}, {"actual": None}),
        ({"actual": "yes"}, {"actual": None}),
        ({"actual": "yes"}, {"correct": True}),
        ({"correct": True}, {"correct": True, "decision_id": "d2"}),
        ({"correct": True}, {"correct": True, "observed_at": "2020-01-01"}),
    ],
)
def test_a_known_outcome_with_another_answer_is_a_conflict(api, first, again):
    record(api, decision(), outcome(id="o1", **first))
    record(api, outcome(id="o1", **again), status=409)
    assert verdict(api) is True


@pytest.mark.parametrize("early", [False, True])
def test_an_older_observation_does_not_override_a_newer(api, early):
    newer = outcome(id="newer", correct=True, observed_at="2025-01-02")
    older = outcome(id="older", correct=False, observed_at="2025-01-01")
    for item in (newer, older, decision()) if early else (decision(), newer, older):
        record(api, item)
    assert verdict(api) is True


def test_of_outcomes_at_one_time_the_last_counts_and_a_retry_is_not_the_last(api):
    first = outcome(correct=True, observed_at="2025-01-02")
    record(api, decision(), first)
    before = api.position
    record(api, outcome(correct=False, observed_at="2025-01-02"))
    record(api, first)
    assert (verdict(api), verdict(api, as_of_position=before)) == (False, True)


def test_an_outcome_may_come_before_its_decision(api):
    early = outcome(id="o1", correct=False), outcome(id="o2", actual="yes")
    assert record(api, *early)["unmatched"] == record(api, *early)["unmatched"] == ["o1", "o2"]
    assert api.get("/v1/calibration")["count"] == 0
    assert api.scoped("ines").items("/v1/outcomes") == []
    record(api.scoped("ines"), decision())
    assert verdict(api) is True
    assert record(api, *early)["unmatched"] == []
    assert len(api.scoped("ines").items("/v1/outcomes")) == 2


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("stranger", [("odo", None), ("ines", "rival")])
def test_an_outcome_counts_only_if_its_writer_could_see_the_decision(api, stranger, early):
    owner = api.scoped("ines", "scout")
    if not early:
        record(owner, decision())
    assert record(api.scoped(*stranger), outcome(id="o1", correct=False))["unmatched"] == ["o1"]
    assert record(owner, decision())["unmatched"] == []
    assert verdict(api) is verdict(owner) is None
    assert owner.items("/v1/outcomes") == []
    (own,) = api.scoped(*stranger).items("/v1/outcomes")
    assert (own["matched"], own["question"]) == (False, None)


def test_a_users_own_outcome_counts_only_for_them_and_never_overrides_the_backends(api):
    ines = api.with_key(user_id="ines")
    record(api, decision(user_id="ines"))
    record(ines, outcome(correct=True))
    before = api.position
    assert (verdict(ines), verdict(api.scoped("ines"))) == (True, True)
    assert verdict(api) is verdict(api, user_id="ines") is None
    record(api.scoped("ines"), outcome(correct=False))
    record(ines, outcome(correct=True))
    assert verdict(ines) is verdict(api) is False
    assert (verdict(ines, as_of_position=before), verdict(api, as_of_position=before)) == (
        True,
        None,
    )


def test_a_backend_that_repeats_a_users_outcome_is_told_that_it_does_not_count(api):
    items = decision(), outcome(id="o1", correct=True)
    assert record(api.with_key(user_id="ines"), *items)["unmatched"] == []
    assert record(api, *items)["unmatched"] == ["o1"]


def test_outcomes_are_filtered_by_their_decisions_fields(api):
    record(
        api,
        decision("a", policy="old", subject="order:7"),
        decision("b", question="other"),
        outcome("a", id="oa", correct=True, observed_at="2025-01-02"),
        outcome("b", id="ob", correct=True, observed_at="2025-01-01"),
    )

    def ids(**query):
        return [one["id"] for one in api.items("/v1/outcomes", **query)]

    assert ids(limit=1) == ["oa", "ob"]
    assert ids(policy="old") == ids(subject="order:7") == ids(**{"from": "2025-01-02"}) == ["oa"]
    assert ids(question="other") == ids(decision_id="b") == ids(to="2025-01-02") == ["ob"]


@pytest.mark.parametrize("selector", [{"id": "d1"}, {"id": "o1"}, {"subject": "order:7"}])
def test_a_decision_and_its_outcomes_are_erased_together(api, selector):
    record(api, outcome(id="o1", correct=True))
    record(api, decision(subject="order:7"), outcome(correct=False))
    record(api, decision("twin"), outcome("twin", correct=False))
    assert api.post("/v1/erasures", selector)["records"] == 3
    assert [one["decision_id"] for one in api.items("/v1/outcomes")] == ["twin"]
    assert api.get("/v1/calibration")["count"] == 1


@pytest.mark.parametrize("owner", ["odo", None])
def test_an_outcome_that_names_another_user_than_its_decisions_is_a_conflict(api, owner):
    record(api, decision(user_id=owner))
    before, named = api.position, outcome(correct=True, user_id="ines")
    assert record(api, named, status=409)["detail"].startswith("outcomes[0].user_id: ")
    record(api, decision("own"), outcome(correct=True), user_id="ines", status=409)
    together = decision("d2", user_id=owner), outcome("d2", correct=True, user_id="ines")
    record(api, *together, status=409)
    assert api.position == before
    record(api, outcome(correct=True, user_id=owner))
    assert verdict(api) is True


@pytest.mark.parametrize(
    ("choice", "actual"),
    [
        ("approve", "Approve"),
        ("it's late", " it’s  late."),
        (1, "1.0"),
        (True, "True"),
        ({"queue": ["billing"]}, {"Queue": ["Billing"]}),
        ("no", False),
    ],
)
def test_an_answer_that_may_mean_the_choice_is_not_counted_as_wrong(api, choice, actual):
    made, near = decision(choice=choice), outcome(id="o1", actual=actual)
    assert record(api, made, near, status=422)["detail"].startswith("outcomes[0].actual: ")
    record(api, near)
    assert record(api, made)["unmatched"] == ["o1"]
    record(api, near, status=422)
    assert verdict(api) is None


def test_the_receipt_of_a_skipped_outcome_is_erased_with_it(api):
    body = {"outcomes": [outcome(id="o1", correct=True)]}
    api.post("/v1/decisions", body)
    api.post("/v1/decisions", body, headers={"Idempotency-Key": "k"})
    api.post("/v1/erasures", {"id": "o1"})
    api.post("/v1/decisions", body, 410, headers={"Idempotency-Key": "k"})


@pytest.mark.parametrize("owner", ["odo", None])
def test_an_early_outcome_that_named_another_user_never_counts_or_takes_the_decision(api, owner):
    early = outcome(id="o1", correct=True, user_id="ines")
    record(api, early)
    assert record(api, decision(user_id=owner))["unmatched"] == ["o1"]
    record(api, early, status=409)
    assert verdict(api) is None
    assert api.scoped("odo").items("/v1/outcomes") == []
    assert api.post("/v1/erasures", {"user_id": "ines"})["records"] == 1
    assert [one["id"] for one in api.items("/v1/decisions")] == ["d1"]
