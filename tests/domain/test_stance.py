"""A proposal is judged by its whole sentence, and by the question that the sentence answers."""

from types import SimpleNamespace

import pytest

from ledger.domain.intake.proposals import SourceTurn, TurnChecks
from ledger.settings import Settings
from ledger.wire.time import Time

LIMITS = Settings().limits


def screen(texts, fact, quote=None):
    """The texts end with the user's, and those that start with ">" are the assistant's."""
    act, predicate, value = (part.strip() for part in f"add:{fact}".split(":")[-3:])
    shown = [
        SourceTurn(
            SimpleNamespace(
                id=f"t{number}",
                role="assistant" if text.startswith(">") else "user",
                content=text.lstrip(">"),
                user_id="maya",
                occurred_at=Time.of("2026-03-01"),
            )
        )
        for number, text in enumerate(texts)
    ]
    new = [turn for turn in shown if turn.memory.role == "user"]
    given = {"act": act, "subject": "user", "predicate": predicate, "value": value}
    return TurnChecks(new, shown, LIMITS)(given | {"quote": quote or texts[-1]})


def cases(table):
    return [tuple(part.strip() for part in row.split("|")) for row in table.strip().splitlines()]


NOT_STATED = """
I'm not diabetic | condition: diabetic
I’m no longer a vegetarian. | diet: vegetarian
I don't work at Google anymore. | employer: Google
I have never lived in Paris. | location: Paris
I'm not really a big fan of jazz | likes: jazz
I don't like jazz, blues or rock. | likes: blues
I don't think I'm diabetic. | condition: diabetic
I have no kids. | family: kids
I'm a non-smoker. | habit: smoker
I don't want to move to Lisbon. | change: location: Lisbon
I'm not allergic to peanuts. | allergy: peanuts
I don't have a peanut allergy | allergy: peanut
I'm not vegan. | dietary_restriction: vegan
Jazz is not my thing. | likes: jazz
It's Denver, not Boston. | location: Boston
We don't use Redis. | database: Redis
Ich bin nicht vegan. | diet: vegan
Je ne suis pas végétarien. | diet: végétarien
No tengo perro. | pet: perro
Я не живу в Казани. | location: Казань
我不吃猪肉 | food: 猪肉
Am I diabetic? | condition: diabetic
Thanks. Should I move to Lisbon? | change: location: Lisbon
should i switch to the Pro plan | plan: Pro
Is Berlin a good place to live? | location: Berlin
Is my dog diabetic? | condition: diabetic
Can you tell me whether I need a visa? | needs: visa
I'm on the Pro plan, aren't I? | plan: Pro
¿Soy diabético? | condition: diabético
Should I leave Fidelity? | end: employer: Fidelity
If I get the job, I'll move to Lisbon. | change: location: Lisbon
I'd move to Lisbon if I could. | location: Lisbon
What if I sold the car and got a Tesla? | car: Tesla
If I were vegan, this would be easier. | diet: vegan
Suppose I live in Oslo, and work at Equinor. | employer: Equinor
Pretend you're my coach: I am a boxer. | role: boxer
We might adopt a cat. | pet: cat
I wish I lived in Rome. | location: Rome
Si viviera en Madrid, iría más al teatro. | location: Madrid
If I quit, I'd have more time. | end: employer: Fidelity
I didn't get the job at Stripe. | employer: Stripe
I don't have my Tesla anymore. | car: Tesla
Please tell me, am I diabetic? | condition: diabetic
Would I do well as a nurse? | role: nurse
If I worked as a nurse, I would earn less. | role: nurse
If I get the job, I'm moving to Lisbon. | location: Lisbon
I'm still at Fidelity. | end: employer: Fidelity
I haven't left Fidelity. | end: employer: Fidelity
Don't forget that I'm vegan. | forget: diet: vegan
Did you forget that I'm vegan? | forget: diet: vegan
"""
STATED = """
I used to love jazz, but now I prefer techno. | change: likes: techno
I used to dislike opera but I've grown to love it. | change: likes: opera
I didn't like olives as a child, but now I love them. | likes: olives
I'm not in Boston anymore, I'm in Denver. | change: location: Denver
I'm not a nurse I'm a doctor | correct: role: doctor
No I live in Denver | correct: location: Denver
No, Denver. | correct: location: Denver
Not Boston but Denver. | correct: location: Denver
I don't smoke and love hiking. | likes: hiking
I don't like jazz anymore. | change: dislikes: jazz
He can't have peanuts. | allergy: peanuts
I don't eat pork. | diet: don't eat pork
I'm no longer a chef. | former_role: chef
I can't wait to start at Amazon! | employer: Amazon
I can't stop listening to Björk. | likes: Björk
I can't live without coffee. | likes: coffee
I don't know anyone in Denver yet. | location: Denver
I can't make my daughter Mia's recital. | daughter: Mia
I not only teach but also coach. | role: teach
I haven't paid the rent yet. | task: rent
Don't let me forget to call the bank. | task: call the bank
Moro no Porto. | location: Porto
I live in Denver, so what should I wear? | location: Denver
I'm vegan, any tips? | diet: vegan
What should I cook as a vegan? | diet: vegan
What can I eat since I'm diabetic? | condition: diabetic
Did I mention I moved to Denver? | change: location: Denver
What should I get my wife Anna? | wife: Anna
Can you add milk to my shopping list? | task: milk
Could you call me Sam? | name: Sam
Can you forget my salary? | forget: salary: 145k
I don't want you to remember my salary. | forget: salary: 145k
If it helps, I'm vegan. | diet: vegan
If you write tests, always use pytest. | test_framework: pytest
I'm vegan, if that matters. | diet: vegan
I'd prefer short answers. | style: short answers
I'm thinking about getting a dog. | considering: getting a dog
I start in May at Stripe. | employer: Stripe
I see Dr. Lee on Mondays. Is that too often? | doctor: Dr. Lee
I don't work at Fidelity anymore. | end: employer: Fidelity
I still can't believe I left Fidelity. | end: employer: Fidelity
I left Fidelity but I'm still in Boston. | end: employer: Fidelity
The dentist is next Tuesday at 3. | appointment: dentist on 2026-03-03 at 3
Я живу в Казани. | location: Казань
Mieszkam w Warszawie. | location: Warszawa
Asun Helsingissä. | location: Helsinki
I've taken up running. | hobby: run
I have two cats. | pet: cat
My son is six now. | age: 6
I don't eat meat anymore. | diet: no meat
I'm a non-binary designer. | role: designer
I love Imagine Dragons and Muse. | likes: Muse
Can you suggest recipes, I'm vegan now? | diet: vegan
Any good restaurants near my new place in Denver? | location: Denver
"""


@pytest.mark.parametrize(("text", "fact"), cases(NOT_STATED))
def test_what_a_sentence_negates_asks_or_supposes_is_held(text, fact):
    assert screen([text], fact).reason == "not_stated"


@pytest.mark.parametrize(("text", "fact"), cases(STATED))
def test_what_a_sentence_states_passes_whatever_else_it_has(text, fact):
    screened = screen([text], fact)
    assert screened.reason is None and not screened.borrowed


def test_a_quote_cannot_leave_out_the_negation():
    assert screen(["Well, I'm not diabetic."], "condition: diabetic", "diabetic").reason


@pytest.mark.parametrize(
    ("text", "value"), [("I like JavaScript", "Java"), ("I am Mary", "Mark"), ("I am Dana", "Dan")]
)
def test_another_word_is_no_inflection(text, value):
    assert screen([text], f"name: {value}").reason == "unsupported"


def test_a_negation_of_something_else_supports_no_negative_value():
    assert screen(["I eat meat, not fish"], "diet: no meat").reason == "unsupported"


def test_a_quote_is_taken_from_the_turn_that_bears_it_out():
    screened = screen(["I like Java", "I like JavaScript too"], "likes: Java", "I like Java")
    assert (screened.reason, [turn.id for turn in screened.turns]) == (None, ["t0"])


ANSWERS = """
I can move you to Basic. Shall I? | Sure, go ahead | plan: Basic | yes
Do you still live in Leeds? | I do | location: Leeds | yes
¿Te paso al plan Básico? | Sí, por favor | plan: Básico | yes
Which version of Python? | 3.13 | language: Python 3.13 | yes
Do you eat meat? | No | diet: no meat | yes
Are you diabetic? | No | condition: diabetic | no
Do you eat red meat? | No, only white meat | diet: red meat | no
Shall I move you to Basic? | What does it cost? | plan: Basic | no
Shall I move you to Basic? | Ok, let me think about it | plan: Basic | no
Shall I move you to Basic? | Yes, but not Basic | plan: Basic | no
So you're not diabetic? | Right | condition: diabetic | no
You live in Rome. | Ok | location: Rome | no
"""


@pytest.mark.parametrize(("question", "answer", "fact", "passes"), cases(ANSWERS))
def test_a_value_may_draw_on_a_question_that_is_answered(question, answer, fact, passes):
    screened = screen([f">{question}", answer], fact)
    assert (screened.reason is None) == (passes == "yes")
    assert passes == "no" or [turn.id for turn in screened.turns] == ["t0", "t1"]
