"""Five weeks at the Thimblewick Bakery, whose customers are animals and whose agent is Crumb.

Badger chats with Crumb, which then misreads his address, promises him a boat, sends his birthday
cake to a pond, and is put right.
"""

import random
from typing import Any

from ledger.service.beliefs import beliefs, predicates, relationships
from ledger.service.decisions import decisions
from ledger.service.demo.chats import DemoTurn, chat, fact
from ledger.service.demo.stage import Stage
from ledger.service.intake import agents, intake
from ledger.service.memories import memories
from ledger.service.people import signals as feelings
from ledger.wire.agents import NewAgent
from ledger.wire.beliefs import Amendment, Assertion, Declaration, Retraction, Supersession
from ledger.wire.decisions import DecisionBatch, NewDecision, NewOutcome
from ledger.wire.intake import Submission
from ledger.wire.memories import NewMemory
from ledger.wire.relationships import NewRelationship
from ledger.wire.signals import NewSignal, SignalType

AGENT = "crumb"
BADGER, HERON, OTTER = "user:badger", "user:heron", "user:otter"

_QUESTION = "delivery_route"
_VEHICLES = ("barrow", "boat", "pigeon")
_PLACES = ("Toadstool Row", "the Hollow Oak", "Nettle Corner", "Dormouse Mews", "the Rookery")
_OLD_POLICY, _NEW_POLICY = "crumb/v1", "crumb/v2"
_FIRST_DAY, _NEW_POLICY_DAY, _BIRTHDAY = 35, 23, 6


def play(stage: Stage) -> None:
    story = _Story(stage)
    scenes = {
        _FIRST_DAY: story.open_shop,
        29: story.first_order,
        22: story.tastes_change,
        17: story.heron_complains,
        13: story.misread_the_note,
        9: story.order_the_cake,
        _BIRTHDAY: story.send_it_to_the_pond,
        4: story.put_it_right,
        2: story.make_amends,
        1: story.hear_rumours,
    }
    for days_ago in range(_FIRST_DAY, 0, -1):
        if days_ago in scenes:
            stage.go_to(days_ago, hour=9)
            scenes[days_ago]()
        if days_ago > _BIRTHDAY:
            stage.go_to(days_ago, hour=15)
            story.do_the_rounds(days_ago)


class _Story:
    """The demo's story. `ids` has the latest belief for each subject and predicate."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.ids: dict[tuple[str, str], str] = {}
        self.chance = random.Random(3)

    def open_shop(self) -> None:
        crumb = NewAgent(
            id=AGENT,
            name="Crumb",
            description="You take orders and plan deliveries for the Thimblewick Bakery.",
            instructions="Choose barrow, boat or pigeon. Ask the customer when you are unsure.",
        )
        self.stage.run(agents.create, crumb)
        for name in ("favourite_cake", "reached_by", "delivery_day"):
            self.stage.run(predicates.declare, name, Declaration("one"))
        self.talk(
            "first-visit",
            DemoTurn(
                "Good morning! My name is Bramble Badger. I have just moved to the village, and "
                "seed cake is my favourite.",
                fact("name", "Bramble Badger", "My name is Bramble Badger"),
                fact("favourite_cake", "Seed cake", "seed cake is my favourite"),
            ),
            DemoTurn("Welcome, Mr Badger. Is there anything that you must not eat?"),
            DemoTurn(
                "Hazelnuts bring me out in a rash, so none of those, please.",
                fact("allergy", "Hazelnuts", "Hazelnuts bring me out in a rash"),
            ),
            DemoTurn("No hazelnuts. There will be a seed cake for you next week."),
        )
        self.believe(HERON, "name", "Professor Heron", source="human", confidence=0.99)
        self.believe(HERON, "delivery_day", "Tuesday", source="human")
        self.believe(OTTER, "name", "Captain Otter", source="human", confidence=0.99)
        self.believe(OTTER, "location", "The Old Weir", source="human")
        self.believe("thimblewick-bakery", "speciality", "Acorn loaf", source="import")
        self.relate(BADGER, "customer_of", "thimblewick-bakery")

    def first_order(self) -> None:
        self.stage.run(beliefs.update, self.ids[BADGER, "allergy"], Amendment(pinned=True))
        self.relate(BADGER, "friend_of", OTTER)
        self.feel("badger", "satisfaction", 0.5, "Collected a seed cake and ate it on the step")

    def tastes_change(self) -> None:
        quote = "blackberry sponge is my favourite now"
        self.talk(
            "a-free-slice",
            DemoTurn(
                f"That free slice has undone me. Forget seed cake: {quote}.",
                fact("favourite_cake", "Blackberry sponge", quote, replaces="Seed cake"),
            ),
            DemoTurn("Blackberry sponge it is."),
        )
        self.feel("badger", "excitement", 0.7, "The blackberry sponge is a revelation")

    def heron_complains(self) -> None:
        self.feel("heron", "concern", 0.4, "The eel pie was smaller than last week's")
        self.feel("badger", "satisfaction", 0.6, "Came back for another slice")

    def misread_the_note(self) -> None:
        note = NewMemory(
            content="A rain-soaked note from Badger: “I have moved to Mill P… (smudge)”.",
            memory_type="episodic",
            user_id="badger",
        )
        self.believe(
            BADGER,
            "location",
            "Mill Pond",
            confidence=0.9,
            derived_from=[self.stage.run(memories.create, note).id],
            provenance="Crumb's reading of a smudged note",
        )
        for predicate, value in (("reached_by", "Boat"), ("delivery_charge", "Three acorns")):
            self.believe(BADGER, predicate, value, derived_from=[self.ids[BADGER, "location"]])
        self.feel("badger", "excitement", 0.5, "Loves the new burrow")

    def order_the_cake(self) -> None:
        known = ("allergy", "favourite_cake", "location", "reached_by")
        self.talk(
            "the-birthday",
            DemoTurn("Three tiers for my birthday, please. Can you bring it round? Must dash!"),
            DemoTurn(
                "One blackberry sponge, no hazelnuts, by boat to Mill Pond.",
                saw=[self.ids[BADGER, predicate] for predicate in known],
            ),
        )
        self.feel("badger", "excitement", 0.9, "Ordered a three-tier birthday cake")
        self.feel("otter", "excitement", 0.6, "Has been invited to Badger's party")

    def send_it_to_the_pond(self) -> None:
        why = "He lives at a pond, and three tiers are too heavy for a pigeon."
        self.decide("birthday-cake", "By boat to Mill Pond", 0.93, why, "By pigeon to Mill Pond")
        self.stage.go_to(_BIRTHDAY, hour=16)
        self.feel("badger", "concern", 0.6, "The guests are here and the cake is not")
        self.stage.go_to(_BIRTHDAY - 1, hour=10)
        self.observe("birthday-cake", "By barrow to Mill Path")
        self.feel("badger", "frustration", 0.95, "The ducks have eaten the birthday cake")

    def put_it_right(self) -> None:
        self.feel("badger", "tension", 0.5, "“I am a badger. Why would I live in a pond?”")
        correction = Supersession(
            value="Mill Path", confidence=0.99, correction=True, reason="Badger spelt it out"
        )
        self.supersede(BADGER, "location", correction)
        retraction = Retraction(reason="It rested on the wrong address")
        self.stage.run(beliefs.retract, self.ids[BADGER, "reached_by"], retraction)
        self.believe(BADGER, "reached_by", "Barrow", derived_from=[self.ids[BADGER, "location"]])

    def make_amends(self) -> None:
        self.feel("badger", "concern", 0.4, "Doubts that a second cake will ever come")
        self.decide("apology-cake", "By barrow to Mill Path", 0.98, "Mill Path is on dry land.")
        self.stage.go_to(2, hour=12)
        self.observe("apology-cake", "By barrow to Mill Path")
        self.feel("badger", "gratitude", 0.85, "The second cake came, with four tiers")

    def hear_rumours(self) -> None:
        self.feel("badger", "satisfaction", 0.9, "Placed a standing order")
        for subject, predicate, value, heard in (
            (OTTER, "location", "Willow Island", "A moorhen says that the Captain has moved."),
            (HERON, "delivery_day", "Thursday", "“Thursdays would suit me better, I think.”"),
        ):
            candidate = Assertion(subject=subject, predicate=predicate, value=value, confidence=0.7)
            submission = Submission(
                agent_id=AGENT, correlation_id=predicate, candidates=[candidate], context=heard
            )
            self.stage.run(intake.submit, submission)

    def do_the_rounds(self, days_ago: int) -> None:
        """The old policy is too sure of itself. The new one is seldom wrong when it is sure."""
        is_new, batch = days_ago <= _NEW_POLICY_DAY, DecisionBatch(agent_id=AGENT)
        for number in range(28 if is_new else 20):
            doubt = self.chance.random() ** (5 if is_new else 1.6)
            confidence = round(0.99 - 0.65 * doubt, 2)
            name = f"round-{_FIRST_DAY - days_ago + 1}-{number + 1}"
            batch.decisions.append(
                NewDecision(
                    id=name,
                    question=_QUESTION,
                    choice=f"By {self.chance.choice(_VEHICLES)} to {self.chance.choice(_PLACES)}",
                    confidence=confidence,
                    policy=_NEW_POLICY if is_new else _OLD_POLICY,
                )
            )
            risk = (1 - confidence) ** 1.8 * 1.7 if is_new else 1.2 - confidence
            correct = self.chance.random() >= risk
            batch.outcomes.append(NewOutcome(id=f"{name}-end", decision_id=name, correct=correct))
        self.stage.run(decisions.record, batch)

    def talk(self, thread: str, *turns: DemoTurn) -> None:
        for belief in chat(self.stage, "badger", AGENT, thread, turns):
            self.ids[belief.subject, belief.predicate] = belief.id

    def believe(self, subject: str, predicate: str, value: str, **more: Any) -> None:
        claim = Assertion(subject=subject, predicate=predicate, value=value, agent_id=AGENT, **more)
        self.ids[subject, predicate] = self.stage.run(beliefs.create, claim).id

    def supersede(self, subject: str, predicate: str, change: Supersession) -> None:
        old = self.ids[subject, predicate]
        self.ids[subject, predicate] = self.stage.run(beliefs.supersede, old, change).id

    def relate(self, start: str, kind: str, end: str) -> None:
        edge = NewRelationship(from_subject=start, relationship_type=kind, to_subject=end)
        self.stage.run(relationships.create, edge)

    def feel(self, user: str, kind: SignalType, intensity: float, content: str) -> None:
        signal = NewSignal(
            user_id=user, type=kind, intensity=intensity, content=content, resolve_conflicting=True
        )
        self.stage.run(feelings.record, signal)

    def decide(self, name: str, choice: str, confidence: float, why: str, *others: str) -> None:
        decision = NewDecision(
            id=name,
            question=_QUESTION,
            choice=choice,
            confidence=confidence,
            policy=_NEW_POLICY,
            subject=BADGER,
            evidence=[
                self.ids[BADGER, one] for one in ("location", "reached_by", "favourite_cake")
            ],
            automated=True,
            rationale=why,
            alternatives=list(others),
        )
        self.stage.run(decisions.record, DecisionBatch(agent_id=AGENT, decisions=[decision]))

    def observe(self, name: str, actual: str) -> None:
        outcome = NewOutcome(id=f"{name}-end", decision_id=name, actual=actual)
        self.stage.run(decisions.record, DecisionBatch(agent_id=AGENT, outcomes=[outcome]))
