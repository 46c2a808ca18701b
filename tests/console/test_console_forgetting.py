"""The console's forms use the one forget and the one correct."""

from tests.support.console import Console, field_in


def test_a_reviewer_corrects_a_fact_and_then_forgets_it_with_what_was_listed(api):
    said = [{"role": "user", "content": "I live in Dover"}, {"role": "assistant", "content": "Ok"}]
    turn = api.post("/v1/messages", {"messages": said, "user_id": "ines"})["items"][0]
    old = api.believe("user:ines", "location", "Dover", derived_from=[turn["id"]], confidence=0.97)
    console = Console(api)

    def send(belief, remedy, **fields):
        page = console.get(f"/corrections/{belief['id']}", remedy=remedy).text
        seen = field_in(page, "seen")
        console.post(f"/corrections/{belief['id']}", remedy=remedy, seen=seen, reason="r", **fields)
        return page

    send(old, "correct", value="Denver")
    [new] = api.items("/v1/assertions")
    assert (new["value"], new["confidence"], new["source"]) == ("Denver", 0.97, "human")
    assert "These go with it" in send(new, "forget")
    assert api.items("/v1/assertions") == api.items("/v1/memories") == []
