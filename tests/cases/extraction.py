import json

from ledger.projections.extraction import extraction
from ledger.service.extraction import planning, runs
from ledger.service.process.model import Model
from tests.cases import MARKER, Call


def populate(world):
    fact = {"act": "add", "predicate": "keeps", "value": MARKER}
    assert extract(world, f"I keep {MARKER}", [fact]).statuses == ["accepted"]


def extract(world, text, facts, name="scripted"):
    """The site has no extractor, so this does one run itself. It fails if `facts` is None."""
    ledger, caller = world.admin.ledger, world.admin.caller
    said = {"role": "user", "content": text}
    world.ines.post("/v1/messages", {"messages": [said], "thread": f"{MARKER} facts"})
    quoted = [{"subject": "user", "quote": text, **fact} for fact in facts or ()]
    reply = "No JSON" if facts is None else json.dumps({"facts": quoted})

    def answer(_messages):
        return reply

    answer.__qualname__ = name
    model = Model(ledger.settings.model_copy(update={"extractor": answer}))
    with ledger.view(caller) as view:
        last = [*extraction.unseen(view.target(extraction.PROJECTION))][-1]
        passage = planning.next_passage(view, last, 0, asked=True)
    return runs.run(ledger, caller, model, passage, lambda: None)


CALLS = {"GET /v1/extractors": Call()}
