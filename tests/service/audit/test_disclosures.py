"""What do you hold on me?"""

from html.parser import HTMLParser

from tests.cases import MARKER, SUBJECT, USER, World
from tests.service.audit.test_holds import decide, hold
from tests.support.memories import remember

MARKUP = '</title><script>alert(1)</script><img src="x">{{ 7 * 7 }} & é'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.ids, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value for name, value in attributes if name in ("href", "src")}
        self.ids |= {f"#{value}" for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def page_of(api, user):
    reply = api.send("GET", "/v1/disclosure.html", params={"user_id": user})
    assert reply.headers["content-type"].startswith("text/html")
    return Page(reply.text)


def test_it_has_current_and_past_facts_sources_and_decisions_and_nothing_of_others(api):
    turn = remember(api, "I moved to Tartu", user_id=USER, thread="t")
    api.believe(SUBJECT, "location", "Ghent", valid_from="2020-01-01")
    now = api.believe(SUBJECT, "location", "Tartu", derived_from=[turn["id"]])
    odos = api.believe(SUBJECT, "is", "odo's opinion", user_id="odo")
    decide(api, "about", [odos["id"]], subject=SUBJECT, rationale="Lives abroad")
    decide(api, "cites", [now["id"]])
    decide(api, "anothers", [now["id"]], subject="user:odo")
    hold(api, user_id=USER)

    held, page = api.get("/v1/disclosure", user_id=USER), page_of(api, USER)

    assert held["facts"] == [now] and [one["value"] for one in held["past_facts"]] == ["Ghent"]
    assert [one["id"] for one in held["memories"]] == [turn["id"]]
    assert [one["id"] for one in held["decisions"]] == ["about", "cites"]
    assert (len(held["outcomes"]), held["withheld"], held["other"]) == (2, 1, {})
    assert all(one in page.text for one in ("Ghent", "I moved to Tartu", "Lives abroad"))
    assert not any(one in page.text + str(held) for one in ("opinion", "case-1"))
    assert api.cli_json("disclose", "--user", USER)["facts"] == [now]
    api.with_key().get("/v1/disclosure", 403, user_id=USER)


def test_the_page_shows_every_kind_and_needs_nothing_outside_itself(api, tmp_path):
    World(api)
    api.cli("disclose", "--user", USER, "--output", tmp_path / "ines.html")
    page = Page((tmp_path / "ines.html").read_text(encoding="utf-8"))
    held = api.get("/v1/disclosure", user_id=USER)
    lists = [one for name, one in held.items() if isinstance(one, list) and name != "profiles"]
    assert page.ids == {f"#{one['id']}" for records in lists for one in records}
    assert MARKER in page.text and page.links and page.links <= page.ids


def test_users_text_stays_text(api):
    turn = remember(api, MARKUP, user_id=MARKUP, thread=MARKUP, speaker=MARKUP, tags=[MARKUP])
    api.believe(MARKUP, MARKUP, {MARKUP: MARKUP}, user_id=MARKUP, derived_from=[turn["id"]])
    decide(api, "d", [], subject=f"user:{MARKUP}", question=MARKUP, choice=MARKUP, rationale=MARKUP)
    page = page_of(api, MARKUP)
    assert not page.tags & {"script", "img"} and page.text.count(MARKUP) >= 10
    assert page_of(api, "nobody").text.count("None.") == 9


def test_a_users_export_does_not_tell_of_a_hold(api):
    api.believe(f"user:{USER}", "likes", "tea")
    hold(api, user_id=USER)
    exported = api.cli("export", "--user", USER).stdout
    assert "belief.asserted" in exported and '"hold.' not in exported
