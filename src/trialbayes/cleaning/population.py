"""Everybody who was randomised, and what an outcome's own `where` makes of them."""

from dataclasses import dataclass

import numpy as np

from trialbayes.cleaning.sheet import Sheet, conditions
from trialbayes.core.scale import Array
from trialbayes.core.where import Condition, Where
from trialbayes.readers.mention import misnamed


@dataclass(frozen=True)
class Sifted:
    """Which rows a `where` keeps, and for each of its conditions the rows that pass and the rows that fail."""

    kept: Array
    verdicts: list[tuple[Array, Array]]

    @classmethod
    def of(cls, sheet: Sheet, where: Where) -> "Sifted":
        kept, verdicts = np.ones(len(sheet), bool), []
        for name, condition in conditions(where):
            asked = kept if isinstance(condition, Condition) else np.ones(len(sheet), bool)
            passes = asked.copy()
            passes[asked] = sheet.keep(asked).meets(name, condition)
            verdicts.append((passes, asked & ~passes))
            kept = kept & passes
            if not kept.any():
                raise misnamed(name, f"No row is left once `where` has looked at '{name}'. Correct it.")
        return cls(kept, verdicts)


def identifiers(sheet: Sheet) -> Array:
    """For each row a number that only the same participant's rows share, or -1 where the identifier is empty."""
    if not sheet.settings.id:
        return np.arange(len(sheet))
    return np.asarray(sheet.column(sheet.settings.id).keys().dictionary_encode().indices.fill_null(-1).to_numpy())


@dataclass(frozen=True)
class Population:
    sheet: Sheet  # their rows
    person: Array  # each row's participant
    picked: Array  # the rows of the outcome's parameter or visit, excluded people's too
    arm: Array  # each participant's
    excluded: Array  # the participants whom the outcome's `where` leaves out for what they are
    absent: Array  # the others who have no row for this outcome

    @classmethod
    def of(cls, sheet: Sheet, arm: Array, identifier: Array, sifted: Sifted) -> "Population":
        """A condition that keeps some of a person's rows and not others picks rows. Any other excludes people."""
        has_arm = arm >= 0
        arm, kept = arm[has_arm], sifted.kept[has_arm]
        own_number = len(sheet) + np.arange(len(sheet))
        people, person = np.unique(np.where(identifier < 0, own_number, identifier)[has_arm], return_inverse=True)

        def anybody(rows: Array) -> Array:
            return np.bincount(person[rows], minlength=len(people)) > 0

        picked, excluded = np.ones(len(person), bool), np.zeros(len(people), bool)
        for passes, fails in sifted.verdicts:
            failing = anybody(fails[has_arm])
            if (failing & anybody(passes[has_arm])).any():
                picked &= ~fails[has_arm]
            else:
                excluded |= failing
        # The rows kept decide the arm, since the others may be of a later period on another treatment.
        arms = np.full(len(people), arm.max())
        np.minimum.at(arms, person, arm)
        arms[person[kept]] = arm[kept]
        return cls(sheet.keep(has_arm), person, picked, arms, excluded, ~excluded & ~anybody(kept))
