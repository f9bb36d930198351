"""Finding the plan with the least cross-validated Brier score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nbsql.core.terms import Floats
from nbsql.evaluation.held_out import Form
from nbsql.evaluation.trials import Choices, Plan, Trials

# A change must gain this many standard errors, or it may only fit the luck of these rows.
STANDARD_ERRORS = 1.0
# And this share of the score, or it is not worth telling.
SMALLEST_GAIN = 1e-3
MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Tried:
    plan: Plan
    logs: Floats
    errors: Floats
    score: float


class Search:
    def __init__(self, trials: Trials, choices: Choices) -> None:
        self._trials, self._choices = trials, choices
        self._shares = trials.folds.rows.weights / trials.folds.rows.weights.sum()

    def best(self) -> Tried:
        """Prune the untuned model, unless one built up from no features is clearly better."""
        start = self._choices.start
        pruned = self._improve(self.attempt(start))
        bare = {f: None if None in forms else forms[0] for f, forms in self._choices.forms.items()}
        built = self._improve(self.attempt(replace(start, forms=bare)))
        return built if any(built.plan.forms.values()) and self._beats(built, pruned) else pruned

    def attempt(self, plan: Plan) -> Tried:
        return self._scored(plan, self._trials.joint_logs(plan))

    def change(self, tried: Tried, feature: str, form: Form | None) -> Tried:
        """`tried` with another form of one feature."""
        plan, of = tried.plan, self._trials.likelihoods
        logs = tried.logs - of(plan.forms[feature], plan.settings)
        logs += of(form, plan.settings)
        return self._scored(plan.having(feature, form), logs)

    def _scored(self, plan: Plan, logs: Floats) -> Tried:
        errors = self._trials.errors(logs)
        # Rounded, so that the order in which threads added the counts cannot break a tie.
        return Tried(plan, logs, errors, round(float((errors * self._shares).sum()), 7))

    def _beats(self, new: Tried, old: Tried) -> bool:
        gain = old.score - new.score
        noise = np.sqrt(np.square(self._shares * (old.errors - new.errors - gain)).sum())
        return bool(gain > max(STANDARD_ERRORS * noise, SMALLEST_GAIN * old.score))

    def _improve(self, best: Tried) -> Tried:
        for _ in range(MOST_ROUNDS):
            before = best
            best = self._improve_settings(self._improve_features(best))
            if best is before:
                break
        return best

    def _improve_settings(self, best: Tried) -> Tried:
        others = (self.attempt(replace(best.plan, settings=s)) for s in self._choices.settings())
        better = (other for other in others if self._beats(other, best))
        return min(better, key=lambda other: other.score, default=best)

    def _improve_features(self, best: Tried) -> Tried:
        """Rank every change, then make them in that order, each while it still helps."""
        for _, feature, form in sorted(self._changes(best), key=lambda change: change[0]):
            changed = self.change(best, feature, form)
            if self._beats(changed, best) and any(changed.plan.forms.values()):
                best = changed
        return best

    def _changes(self, best: Tried) -> Iterator[tuple[float, str, Form | None]]:
        for feature, forms in self._choices.forms.items():
            for form in forms:
                if form != best.plan.forms[feature]:
                    changed = self.change(best, feature, form)
                    if self._beats(changed, best):
                        yield changed.score, feature, form
