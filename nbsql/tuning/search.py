"""The steps of tuning. Each takes a fit, and returns it or a better one."""

from dataclasses import dataclass, replace
from itertools import combinations
from math import isqrt, log
from typing import Self

import numpy as np

from nbsql.tuning.candidates import Candidates, pair_name
from nbsql.tuning.powers import Fit

MOST_PAIRS = 10
# In rows of average weight. Smoothing and powers leave alpha little to do, except among words.
_TABLE_ALPHAS = (0.2,)
_TEXT_ALPHAS = (1, 0.5, 0.2, 0.1)
_MOST_SIDES = 20
_MOST_PAIR_CELLS = 400
# Pairs times classes times tested rows, in the first look at every pair.
_MOST_PAIR_LIKELIHOODS = 8_000_000
_SHORT_LIST = 40


@dataclass(frozen=True)
class Search:
    candidates: Candidates
    alpha: float
    fit: Fit

    @classmethod
    def start(cls, candidates: Candidates) -> "Search":
        """Every feature in its first form, with the best alpha."""
        sample, scope = candidates.sample, candidates.scope
        has_text = any(feature.kind == "text" for feature in candidates.features.values())
        tried = _TEXT_ALPHAS if has_text else _TABLE_ALPHAS
        alphas = [float(f"{alpha * sample.weights.mean():.1g}") for alpha in tried]

        def fitted(alpha: float) -> Search:
            terms = [candidates.first(name, alpha) for name in candidates.features]
            return cls(candidates, alpha, Fit.of(sample, terms))

        starts = map(fitted, alphas if scope.alpha is None else [float(scope.alpha)])
        return min(starts, key=lambda search: search.fit.objective)

    def sharpen(self) -> Self:
        """Smooth a number less, where that is clearly better: it has a step or a spike."""
        fit, narrow = self.fit, round(self.candidates.bandwidth / 4, 3)
        for name in self._strongest("binned"):
            if fit.powers[name] and name not in fit.doubtful:
                sharp = self.candidates.table(name, self.alpha, narrow)
                fit = _if_clearly_better(fit.put([sharp], fit.powers[name]), fit)
        return replace(self, fit=fit.refit())

    def add_pairs(self) -> Self:
        """Add the most promising pair, for as long as that gains more than luck would."""
        fit, given = self.fit, self.candidates.scope.pairs
        if given is not None:
            pairs = [self.candidates.pair(*sides, self.alpha) for sides in given]
            return replace(self, fit=fit.put(pairs, 0).refit())
        pairs = [self.candidates.pair(*sides, self.alpha) for sides in self._possible_pairs()]
        # A doubtful feature may be noise, and so must show more.
        bar = 1 + log(len(pairs) + 1) / 2
        luck = {pair: bar * (2 if fit.doubtful & {*pair.columns} else 1) for pair in pairs}
        for _ in range(min(MOST_PAIRS, len(pairs))):
            promise = {pair: fit.promise(pair.evidence) - luck[pair] for pair in pairs}
            best, *pairs = sorted(pairs, key=promise.__getitem__, reverse=True)[:_SHORT_LIST]
            tried = fit.put([best], 0).refit()
            if tried.objective > fit.objective - luck[best]:
                break
            fit = tried
        return replace(self, fit=fit)

    def try_curves(self) -> Self:
        """Keep a number's normal curves where they win: for all numbers at once, or one by one."""
        fit, paired = self.fit, _shared_columns(self.fit)
        curves = {
            name: self.candidates.curve(name)
            for name in self._strongest("binned")
            if name not in paired and self.candidates.may_be_curve(name)
        }
        if not curves:
            return self
        smooth = Fit.of(fit.sample, {**fit.terms, **curves}.values())
        for name, curve in curves.items():
            if fit.powers[name] and name not in fit.doubtful:
                fit = _if_clearly_better(fit.put([curve], fit.powers[name]), fit)
        return replace(self, fit=min(fit.refit(), smooth, key=lambda each: each.objective))

    def prune(self) -> Self:
        """Drop each term without which the tested rows are predicted as well, weakest first."""
        fit, scope, weakest = self.fit, self.candidates.scope, self._strongest()[::-1]
        # A column's own term must stay for as long as a pair, or its word pairs, do.
        for own in (False, True):
            needed = scope.named | (_shared_columns(fit) if own else set())
            for name in (name for name in weakest if (name in scope.kinds) == own):
                term = fit.terms[name]
                settled = (
                    scope.pairs is not None if term.kind == "pair" else term.columns[0] in needed
                )
                if not settled and len(fit.terms) > 1:
                    lighter = fit.without(name)
                    fit = lighter if lighter.loss < fit.loss + 0.01 else fit
        # Fitting again can take another term's power to 0.
        return self if fit is self.fit else replace(self, fit=fit.refit()).prune()

    def round_off(self) -> Self:
        """Powers of two or three digits, which a reader can copy."""
        fit = self.fit
        for name, power in fit.powers.items():
            short = round(power, 2) if power >= 0.1 else round(float(f"{power:.2g}"), 4)
            fit = fit.put([fit.terms[name]], short)
        return replace(self, fit=fit.refit(()))

    def _strongest(self, *kinds: str) -> list[str]:
        """The terms of these kinds, or of all, by how far they set the classes apart."""
        fit = self.fit
        # A term with no power of its own may still be half of a good pair.
        strength = {
            name: (fit.powers[name] + 0.01) * np.abs(term.evidence).mean()
            for name, term in fit.terms.items()
            if term.kind in kinds or not kinds
        }
        return sorted(strength, key=strength.__getitem__, reverse=True)

    def _possible_pairs(self) -> list[tuple[str, str]]:
        """Pairs of the strongest categories and bins, whose tables a person could read."""
        places, order = self.candidates.places, list(self.fit.terms)
        most = min(_MOST_SIDES, isqrt(2 * _MOST_PAIR_LIKELIHOODS // self.fit.scores.size))
        sides = sorted(self._strongest("categorical", "binned")[:most], key=order.index)
        return [
            (a, b)
            for a, b in combinations(sides, 2)
            if places(a) > 1 < places(b)
            and places(a) * places(b) <= _MOST_PAIR_CELLS
            and pair_name(a, b) not in self.candidates.scope.columns
        ]


def _shared_columns(fit: Fit) -> set[str]:
    """The columns that a term of another name reads."""
    return {name for term in fit.terms.values() for name in term.columns if name != term.name}


def _if_clearly_better(tried: Fit, kept: Fit) -> Fit:
    """`tried`, if the loss falls by more than its standard error, and 1 besides."""
    gains = kept.losses - tried.losses
    return tried if gains.sum() > 1 + np.sqrt(gains @ gains) else kept
