"""With the default model, a context shows a statement together with what changed it."""

from itertools import product

from ledger.service.search import embeddings
from ledger.settings import Settings
from tests.support.memories import remember_all
from tests.support.site import Site

CHANGES = [
    ("Where do I live?", "I live in Austin", "We moved to Denver last week"),
    ("What car do I drive?", "I drive a Honda Civic", "Just picked up our new Subaru Outback"),
    ("Am I vegetarian?", "I'm vegetarian", "I started eating chicken again"),
]
DOINGS = ["I read about", "I watched a live show on", "My cousin drives me mad with", "I dreamt of"]
TOPICS = [
    "chess",
    "volcanoes",
    "jazz",
    "bees",
    "tax",
    "Mars",
    "knitting",
    "Rome",
    "sharks",
    "poetry",
    "glaciers",
    "opera",
]


def test_a_statement_comes_with_a_later_one_that_shares_no_word(files, tmp_path):
    with Site(tmp_path, None, embedder=Settings.model_fields["embedder"].default) as site:
        whole = site.tenant()
        maya = whole.scoped("maya")
        earlier, later = ([change[place] for change in CHANGES] for place in (1, 2))
        others = [" ".join(words) for words in product(DOINGS, TOPICS)]
        for month, texts in enumerate([earlier, later, others], 1):
            remember_all(maya, texts, speaker="user", occurred_at=f"2024-0{month}-01")
        embeddings.catch_up(site.ledger, whole.tenant_id)
        for question, first, second in CHANGES:
            text = maya.get("/v1/context", query=question, max_tokens=100)["text"]
            assert 0 < text.find(first) < text.find(second)
