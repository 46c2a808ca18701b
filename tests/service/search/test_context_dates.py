"""A context says `since` only of a start that somebody gave."""

import re


def dates(api):
    text = api.get("/v1/context", user_id="maya")["text"]
    found = re.findall(r'(since|recorded)="([^"]+)"[^>]*>([^<]+)', text)
    return {value: f"{name} {day}" for name, day, value in found}


def test_a_start_that_nobody_gave_is_shown_as_when_it_was_recorded(api, clock):
    clock.set("2090-01-01T09:30:07Z")
    api.believe("user:maya", "employer", "Quill", valid_from="2080-05-01")
    api.believe("user:maya", "location", "Denver")
    api.believe("user:maya", "location", "Berlin", valid_from="2090-01-02", valid_to="2090-01-03")
    wrong = api.believe("user:maya", "pet", "cat")
    edge = {"from_subject": "user:maya", "to_subject": "org:x", "relationship_type": "owns"}
    api.post("/v1/relationships", edge | {"user_id": "maya"})
    clock.advance(days=5)
    api.post("/v1/correct", {"id": wrong["id"], "value": "dog"})

    shown = dates(api)

    assert shown.pop("Quill") == "since 2080-05-01"
    assert shown.keys() >= {"Denver", "dog", "user:maya owns org:x"}
    assert set(shown.values()) == {"recorded 2090-01-01"}
