"""A reference model of beliefs, in the terms of the manual and with none of the product's code.

Time is a whole number of years, and a belief is the set of years in which it holds.
"""

from dataclasses import dataclass

YEARS = range(2000, 2009)
UNKNOWN, OPEN = YEARS.start, YEARS.stop


@dataclass
class Belief:
    slot: tuple
    value: str
    start: int
    end: int
    previous: "Belief | None" = None
    end_of_previous: int = OPEN
    replaced: bool = False
    corrected: bool = False
    retracted: bool = False

    @property
    def years(self):
        return set() if self.corrected or self.retracted else set(range(self.start, self.end))


class Model:
    """Each command gives the status that the ledger should answer with."""

    def __init__(self):
        self.beliefs = []

    def holding(self, year):
        return sorted((*one.slot, one.value) for one in self.beliefs if year in one.years)

    def claim(self, slot, one_value, value, start, end):
        if end is not None and end <= start:
            return 422
        standing = [one for one in self.beliefs if one.slot == slot and one.years]
        following = min((b.start for b in standing if one_value and b.start > start), default=OPEN)
        years = set(range(start, end or following))
        if any(one.value == value and years <= one.years for one in standing):
            return 200
        if (end or following) > following:
            return 409
        new = Belief(slot, value, start, end or following)
        self.beliefs.append(new)
        for old in [one for one in standing if one_value and start in one.years]:
            if end is not None and old.end > end:
                self.beliefs.append(Belief(slot, old.value, end, old.end))
            self._replace(old, new, correction=False)
        return 201

    def supersede(self, old, one_value, value, start, correction):
        if old.retracted or old.corrected or (old.replaced and not correction):
            return 409
        if not old.start <= start < old.end:
            return 422
        end = old.end
        if not correction and start != old.start:
            rivals = [b for b in self.beliefs if one_value and b.slot == old.slot and b.years]
            end = min((b.start for b in rivals if b.start >= old.end), default=OPEN)
        self.beliefs.append(Belief(old.slot, value, start, end))
        self._replace(old, self.beliefs[-1], correction)
        return 201

    def retract(self, belief, restore):
        previous = belief.previous
        if restore and belief.years and previous and not previous.retracted:
            end = min(belief.end, belief.end_of_previous)
            self.beliefs.append(Belief(belief.slot, previous.value, belief.start, end))
        belief.retracted = True
        return 200

    def _replace(self, old, new, correction):
        old.replaced, new.previous, new.end_of_previous = True, old, old.end
        if correction or new.start == old.start:
            old.corrected = True
        else:
            old.end = new.start
