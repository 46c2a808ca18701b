"""Recall by keyword: these run without an embedder."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.service.search import indexes
from ledger.store.db.postgres import PostgresConnection
from tests.support.api import Api
from tests.support.memories import found, links_of, recall, remember, remember_all
from tests.support.site import Site


@pytest.fixture(scope="module")
def other_worker(_shared_site):
    settings = _shared_site.ledger.settings
    with Site(settings.home, settings.database_url, recall_cache_megabytes=1) as site:
        yield site


def test_memories_and_current_beliefs_are_found_at_once(api):
    assert found(api, "fee") == []
    old = api.believe("gym", "monthly_fee", 40)
    assert found(api, "fee") == ["gym monthly_fee: 40"]
    api.post(f"/v1/assertions/{old['id']}/supersede", {"value": 55})
    remember(api, "complained about the fees")
    assert sorted(found(api, "fee")) == ["complained about the fees", "gym monthly_fee: 55"]
    [hit] = recall(api, "fee", kinds=["belief"])
    assert (hit["kind"], hit["retention"], hit["belief"]["value"]) == ("belief", 1, 55)


def test_a_belief_is_found_only_while_it_holds(api, clock):
    clock.set("2040-01-01")
    api.believe("odo", "desk", "window", valid_from="2040-02-01", valid_to="2040-03-01")
    for day, expected in (("2040-01-31", 0), ("2040-02-01", 1), ("2040-03-02", 0)):
        clock.set(day)
        assert len(found(api, "desk")) == expected


def test_an_agents_own_belief_hides_the_shared_one(api):
    api.believe("odo", "location", "Ghent")
    api.scoped(agent="scout").believe("odo", "location", "Tartu")
    assert found(api.scoped(agent="scout"), "location") == ["odo location: Tartu"]
    assert found(api.scoped(agent="rival"), "location") == ["odo location: Ghent"]


def test_a_changed_belief_is_found_as_it_now_is(api):
    belief, ines = api.believe("gate", "code", "4711"), api.scoped("ines")
    assert found(ines, "gate") == []
    for change, expected in (({"visibility": "public"}, 1), ({"visibility": "private"}, 0)):
        api.call("PATCH", f"/v1/assertions/{belief['id']}", change | {"tags": ["entrance"]})
        assert len(found(ines, "entrance")) == expected


def test_filters_select_by_owner_project_type_and_retention(api):
    remember(api, "bees a", user_id="ines", project="farm")
    remember(api, "bees b", memory_type="episodic", occurred_at="2020-01-01")
    api.believe("bees", "are", "c")
    assert found(api, "bees", user_id="ines") == found(api, "bees", project="farm") == ["bees a"]
    assert found(api, "bees", memory_types=["episodic"]) == ["bees b"]
    assert len(found(api, "bees", memory_types=["episodic"], kinds=["belief", "memory"])) == 2
    assert "bees b" not in found(api, "bees", min_retention=0.2)
    assert found(api, "bees", project="other") == found(api, "bees", user_id="odo") == []
    api.post("/v1/recall", {"query": "bees", "kinds": []}, 422)


def test_the_final_score_weighs_retention_and_the_explanation_accounts_for_relevance(api):
    remember(api, "bees bees", occurred_at="2020-01-01")
    remember(api, "bees and a long list of other farm animals")
    old, new = recall(api, "bee keeping", reinforce=False, explain=True)
    assert old["final_score"] == pytest.approx(0.9 * old["relevance_score"])
    gap = sum(old["explanation"].values()) - sum(new["explanation"].values())
    ratio = old["relevance_score"] / new["relevance_score"]
    assert ratio == pytest.approx(2.718282 ** (gap / 3), abs=0.01)
    assert found(api, "bee keeping", retention_weight=1, limit=1) == [new["content"]]


def test_a_retained_memory_is_found_below_many_faded_ones(api):
    remember_all(api, [f"bees {n}" for n in range(60)], occurred_at="2020-01-01")
    remember(api, "a long and rambling note that only in passing mentions bees")
    assert len(found(api, "bees", min_retention=0.5, limit=3)) == 1


def test_an_old_allergy_comes_before_200_fresh_notes(api):
    remember(api, "User is allergic to shellfish", occurred_at="2020-01-01")
    remember_all(api, [f"User ordered food on day {n}" for n in range(200)])
    assert found(api, "what food allergies does the user have?")[0].endswith("shellfish")


@pytest.mark.parametrize("sentence", ["Is it so?", "the red door", "Did you feed them?"])
def test_a_query_that_equals_a_stored_sentence_ranks_it_first(api, sentence):
    rivals = [f"Yesterday I told Odo in Ghent: {sentence} {sentence}", "the door red"]
    remember_all(api, [sentence, *rivals], thread="one", occurred_at="2020-01-01")
    remember_all(api, rivals)
    assert found(api, sentence)[0] == sentence


@pytest.mark.parametrize("query", ["what is the user's favourite planet?", "what is it", "?!*"])
def test_an_unrelated_query_returns_strengthens_and_links_nothing(api, query):
    first, _ = remember_all(api, ["User is allergic to shellfish", "The user has a cat"])
    assert recall(api, query) == []
    assert (api.position, links_of(api, first)) == (2, {})


def test_words_match_across_case_accents_scripts_and_punctuation(api):
    asked = {
        "小林每周二练习大提琴": ["大提琴", "琴"],
        "東京でラーメンを食べた": ["ラーメン", "ﾗｰﾒﾝ"],
        "ฉันชอบกินมะม่วงมาก": ["มะม่วง"],
        "서울에서 살아요": ["서울"],
        "मुझे किताब पसंद है": ["किताब"],
        "Żaneta любит ЧАЙ": ["zaneta", "чай", "Z\u0307ANETA"],
        "Łódź café on Hauptstraße": ["lodz", "CAFE", "hauptstrasse"],
        "she bought two cellos": ["buying a cello", '"cello" AND (NOT* -x) \' :* | \\ %'],
    }
    remember_all(api, [*asked, "他提出了大问题", "कितना बड़ा"])
    for content, queries in asked.items():
        for query in queries:
            assert found(api, query) == [content], query


def test_the_longest_query_is_answered(api):
    remember(api, "keeps bees")
    assert found(api, "bees " + " ".join(f"w{n}" for n in range(9000))) == ["keeps bees"]
    api.post("/v1/recall", {"query": "x" * 70_000}, 422)


def test_an_answer_is_found_by_its_question_only_within_its_thread(api):
    remember(api, "Which instrument do you play?", thread="a", speaker="Odo")
    remember(api, "Buy milk", thread="b")
    remember(api, "The cello, mostly.", thread="a", speaker="Ines")
    assert found(api, "Which instrument does Ines play?") == [
        "The cello, mostly.",
        "Which instrument do you play?",
    ]


def test_a_named_speaker_or_date_decides_between_equals(api):
    turns = [("Ines", "2023-05-08"), ("Odo", "2023-07-01"), ("Odo", "2024-07-20")]
    ids = [remember(api, "I fixed it", speaker=who, occurred_at=day)["id"] for who, day in turns]
    for query, place in (
        ("what did ines fix?", 0),
        ("what was fixed in July 2023?", 1),
        ("fixed on 1st of July", 1),
        ("fixed 2023-05-07", 0),
    ):
        assert recall(api, query, reinforce=False)[0]["id"] == ids[place], query


def test_what_a_caller_cannot_see_moves_no_score(api):
    scout = api.scoped("ines", "scout")
    remember_all(scout, ["bees like clover", "clover is green"], thread="t", speaker="Ines")

    def scores():
        hits = recall(scout, "did Odo say that bees like clover", reinforce=False)
        return [hit["relevance_score"] for hit in hits]

    before = scores()
    for stranger in (api.scoped("odo"), api.scoped("ines", "rival"), api):
        remember_all(stranger, ["bees bees"] * 20, thread="t", speaker="Odo")
    assert scores() == before != []


def test_another_worker_follows_writes_retractions_and_erasures(api, other_worker):
    there = Api(other_worker.url, api.key)
    first, second, _ = remember_all(api, ["bees a", "bees b", "bees c"], thread="t")
    assert len(found(there, "bees")) == 3
    api.post(f"/v1/memories/{second['id']}/retract")
    assert sorted(found(there, "bees")) == ["bees a", "bees c"]
    api.post("/v1/erasures", {"id": first["id"]})
    remember(api, "bees d")
    assert sorted(found(there, "bees")) == ["bees c", "bees d"]
    with indexes.current(other_worker.ledger, api.caller, None) as (_view, index):
        assert first["position"] not in index["record"]


def test_an_index_that_followed_scores_as_a_new_one_does(api, other_worker):
    for step in range(12):
        turn = {"thread": f"t{step % 2}", "occurred_at": f"2024-01-{step * 5 % 12 + 1:02}"}
        memory = remember(api, f"bees {'hive ' * (step % 3)}{step}?", **turn)
        if step % 4 == 1:
            api.post(f"/v1/memories/{memory['id']}/retract")
        assert found(api, "bees")
    here, there = (
        {hit["id"]: hit["relevance_score"] for hit in recall(one, "bees hive", reinforce=False)}
        for one in (api, Api(other_worker.url, api.key))
    )
    assert here == pytest.approx(there)


def test_a_large_scope_and_a_small_one_beside_it_get_their_hits(api, other_worker):
    there = Api(other_worker.url, api.key)
    for batch in range(4):
        remember_all(api, [f"bees note {batch} of hive {n} " * 3 for n in range(1000)])
    remember(api, "bees and one wasp", project="small", user_id="ines")
    assert found(there, "bees wasp")[0] == "bees and one wasp"
    assert len(found(there, "bees", limit=500)) == 500
    for selection in ({"project": "small"}, {"user_id": "ines"}, {"project": "small"}):
        assert found(there, "bees", **selection) == ["bees and one wasp"]


def test_recalls_and_writes_at_once_lose_nothing(api):
    def work(number):
        remember(api, f"bees word{number}")
        return [hit["content"] for hit in recall(api, f"word{number}", include_associations=False)]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(work, range(24))) == [[f"bees word{n}"] for n in range(24)]


def test_a_recall_reads_only_its_hits_however_new_the_tenant(api, monkeypatch):
    if api.ledger.settings.database_url is None:
        pytest.skip("SQLite's planner does not go by statistics")
    remember_all(api, [f"bees word{n}" for n in range(500)])
    for number in range(5):
        recall(api, f"bees word{number}")
    execute, passed_over = PostgresConnection.execute, []

    def explained(connection, sql, parameters=()):
        if sql.startswith("SELECT") and " memor" in sql:
            plan = str(execute(connection, f"EXPLAIN ANALYZE {sql}", parameters))
            passed_over.append(sum(map(int, re.findall(r"Removed by Filter: (\d+)", plan))))
        return execute(connection, sql, parameters)

    monkeypatch.setattr(PostgresConnection, "execute", explained)
    assert found(api, "word250") == ["bees word250"]
    assert max(passed_over) < 20
