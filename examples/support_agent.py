"""A support agent that remembers its customers, and earns the right to act without asking.

    python examples/support_agent.py [FOLDER]

It needs no server and no model. `judge` stands where your model call would be, and the tickets
and the reviewer are simulated. Give a folder to keep the ledger, and look into it afterwards:

    LEDGER_HOME=FOLDER ledger replay --subject user:alice
"""

import random
import sys

import ledger

QUESTION = "refund.approve"
TARGET = 0.9
TICKETS = 160


def judge(beliefs: list[ledger.Belief]) -> tuple[bool, float]:
    """Whether to refund, and how sure that is."""
    on_pro = any(belief.predicate == "plan" and belief.value == "pro" for belief in beliefs)
    return (True, 0.97) if on_pro else (False, 0.6)


def handle(client: ledger.Client, customer: str) -> tuple[ledger.DecisionBlock, bool]:
    """Decide one ticket. Gives the decision, and whether the agent may act on it alone."""
    subject = ledger.subject(ledger.SubjectPrefix.USER, customer)
    with client.decisions.decide(QUESTION, subject=subject) as decision:
        refund, confidence = judge(client.assertions.query(subject))
        decision.choose(refund, confidence)
        # Outcomes come in by the second here. A real agent would keep the default cache.
        alone = decision.may_act(target=TARGET, max_age_seconds=0)
    return decision, alone


def main(location: str) -> None:
    chance = random.Random(1)
    with ledger.open(location, agent_scope="support", embedder=None) as client:
        plan = client.assertions.create("user:alice", "plan", "pro")
        client.assertions.create("user:bob", "plan", "free")
        client.memories.create("Alice was charged twice in March", user_id="alice")
        print(client.users.context("alice").text)

        acted_alone = 0
        for ticket in range(1, TICKETS + 1):
            customer = "bob" if ticket % 4 == 1 else "alice"
            decision, alone = handle(client, customer)
            if alone and not acted_alone:
                print(f"\nTicket {ticket} is the first that the agent settles alone.")
            acted_alone += alone
            decision.report_outcome(actual=chance.random() < (0.99 if customer == "alice" else 0.4))
        print(f"It settled {acted_alone} of {TICKETS} alone.\n")

        for one in client.decisions.calibration(question=QUESTION).bins:
            if one.count:
                print(f"{one.mean_confidence:.0%} sure: {one.accuracy:.0%} right, of {one.count}")

        client.correct(plan.id, "free", reason="a billing mistake")
        touched = client.assertions.impact(plan.id).decisions
        print(f"\nAlice was never on the pro plan. {len(touched)} decisions rested on that.")
        evidence = client.decisions.replay(touched[0].id).evidence[0]
        print(f"The last one saw it {evidence.then['status']}; now it is {evidence.now['status']}.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ":memory:")
