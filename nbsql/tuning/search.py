"""The search for the best terms and powers. Each step returns its fit, or a better one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from math import isqrt, log
from typing import Self

from nbsql.model.derived import Settings
from nbsql.tuning.candidates import MOST_TABLE_CELLS, Candidates, pair_name
from nbsql.tuning.features import Holds
from nbsql.tuning.powers import Candidate, Fit
from nbsql.tuning.sample import Sample

_MOST_PAIRS = 10
# In rows of average weight. The search starts from the first, and goes up or down from there.
_ALPHA, _LARGER_ALPHAS, _SMALLER_ALPHAS = 0.2, (0.5, 1, 2, 5), (0.1, 0.05)
# Pairs are sought among this many of the strongest terms, and these may make up for a dropped one.
_STRONGEST = 20
# Pairs times classes times tested rows, in the first look at every pair.
_MOST_PAIR_LIKELIHOODS = 8_000_000
_SHORT_LIST = 40
# A table that may hold names and addresses must gain this many standard errors.
_CLEAR_GAIN = 2


@dataclass(frozen=True)
class Search:
    candidates: Candidates
    settings: Settings
    fit: Fit

    @classmethod
    def start(cls, candidates: Candidates) -> Self:
        """Fit every feature in its first form."""
        settings = candidates.scope.settings
        if candidates.scope.options.alpha is None:
            settings = _with_alpha(settings, _ALPHA, candidates.sample)
        terms = [candidates.first(name, settings) for name in candidates.features]
        return cls(candidates, settings, Fit.of(candidates.sample, terms))

    def test_strings(self) -> Self:
        """Keep a column's letters, its words and its many values only where they clearly gain.

        A model stores them all, and they may be people's names and addresses.
        """
        fit, features = self.fit, self.candidates.features
        for column in self._columns_of("many strings"):
            if not self.candidates.scope.options.letters:
                letters = [
                    n for n in _reading(fit, column, "text") if features[n].part == "letters"
                ]
                fit = self._unless_clear(fit, letters)
            fit = self._unless_clear(fit, _reading(fit, column, "text"))
            # A category's values stay for as long as its words do.
            if not _reading(fit, column, "text"):
                fit = self._unless_clear(fit, _reading(fit, column, "categorical"))
        return self if fit is self.fit else replace(self, fit=fit.refit())

    def test_lists(self) -> Self:
        """Keep a short list of strings only if it clearly gains, by itself or in its pairs."""
        fit = self.fit
        for column in self._columns_of("few strings"):
            alone = Fit.of(fit.sample, [fit.terms[column]])
            if not alone.beats(alone.without([column]).refit(), _CLEAR_GAIN):
                fit = self._unless_clear(fit, _reading(fit, column, "categorical", "pair"))
        return self if fit is self.fit else replace(self, fit=fit.refit())

    def _columns_of(self, holds: Holds) -> list[str]:
        """The columns with a term that holds such strings, weakest first."""
        features = filter(None, map(self.candidates.features.get, reversed(self._strongest())))
        return list(dict.fromkeys(each.column for each in features if each.holds == holds))

    def _unless_clear(self, fit: Fit, names: list[str]) -> Fit:
        """The fit without these terms, unless the strongest others cannot make up for them."""
        if not names or any(self._is_settled(fit.terms[name]) for name in names):
            return fit
        lighter = fit.without(names)
        if fit.beats(lighter, _CLEAR_GAIN):
            free = lighter.terms.keys() - fit.doubtful
            lighter = lighter.refit([n for n in self._strongest() if n in free][:_STRONGEST])
        return fit if fit.beats(lighter, _CLEAR_GAIN) else lighter

    def choose_alpha(self) -> Self:
        """Raise alpha, or else lower it, for as long as that is clearly better."""
        best = self
        for alphas in (_LARGER_ALPHAS, _SMALLER_ALPHAS):
            if best is not self or self.candidates.scope.options.alpha is not None:
                break
            for alpha in alphas:
                settings = _with_alpha(self.settings, alpha, self.fit.sample)
                terms = [self.candidates.first(name, settings) for name in self.fit.terms]
                if not (fit := best.fit.put(terms).refit()).beats(best.fit):
                    break
                best = replace(self, settings=settings, fit=fit)
        return best

    def sharpen(self) -> Self:
        """Smooth a number less, where that is clearly better: it has a step or a spike."""
        narrow = round(self.candidates.bandwidth / 4, 3)
        sharp = (self.candidates.table(n, self.settings, narrow) for n in self._strongest("binned"))
        return replace(self, fit=_with_those_that_win(self.fit, sharp))

    def add_pairs(self) -> Self:
        """Add the most promising pair, for as long as that gains more than chance would."""
        fit, given = self.fit, self.candidates.scope.pairs
        named = self._possible_pairs() if given is None else given
        pairs = [self.candidates.pair(*columns, self.settings) for columns in named]
        if given is not None:
            return replace(self, fit=fit.put(pairs, 0).refit())
        # A doubtful feature may be noise, and so must show more.
        bar = 1 + log(len(pairs) + 1) / 2
        by_chance = {pair: bar * (2 if fit.doubtful & {*pair.columns} else 1) for pair in pairs}
        for _ in range(min(_MOST_PAIRS, len(pairs))):
            gains = {pair: fit.newton_gain(pair.evidence) - by_chance[pair] for pair in pairs}
            best, *pairs = sorted(pairs, key=gains.__getitem__, reverse=True)[:_SHORT_LIST]
            tried = fit.put([best], 0).refit()
            if tried.objective > fit.objective - by_chance[best]:
                break
            fit = tried
        return replace(self, fit=fit)

    def sharpen_pairs(self) -> Self:
        """Give a pair's numbers twice as many bins, where that is clearly better."""
        size = self.candidates.size
        pairs = (t.columns for t in self.fit.terms.values() if t.kind == "pair" and t.edges)
        fine = (
            self.candidates.pair(a, b, self.settings, fineness=2)
            for a, b in pairs
            if size(a, 2) * size(b, 2) <= MOST_TABLE_CELLS
        )
        return replace(self, fit=_with_those_that_win(self.fit, fine))

    def try_curves(self) -> Self:
        """Give all the bell-shaped numbers curves, unless bins for some are clearly better."""
        fit, fixed = self.fit, self.candidates.scope.named | _shared_columns(self.fit)
        curves = {
            name: self.candidates.curve(name)
            for name in self._strongest("binned")
            if name not in fixed and self.candidates.is_bell_shaped(name)
        }
        if not curves:
            return self
        all_at_once = Fit.of(fit.sample, {**fit.terms, **curves}.values())
        one_by_one = _with_those_that_win(fit, curves.values())
        return replace(self, fit=one_by_one if one_by_one.beats(all_at_once) else all_at_once)

    def prune(self) -> Self:
        """Drop each term without which the tested rows are predicted as well, weakest first."""
        fit, weakest = self.fit, [self.fit.terms[name] for name in reversed(self._strongest())]
        # A column's own term must stay for as long as a pair or a table of its tokens does.
        for own in (False, True):
            needed = _shared_columns(fit)
            for term in (term for term in weakest if (term.columns == (term.name,)) == own):
                if not (term.name in needed or self._is_settled(term)):
                    lighter = fit.without([term.name])
                    fit = lighter if lighter.loss < fit.loss + 0.01 else fit
        # Fitting again can take another term's power to 0.
        return self if fit is self.fit else replace(self, fit=fit.refit()).prune()

    def round_off(self) -> Self:
        """Round the powers to two or three digits, which a reader can copy."""
        fit = self.fit
        for name, power in fit.powers.items():
            short = round(power, 2) if power >= 0.1 else round(float(f"{power:.2g}"), 4)
            fit = fit.put([fit.terms[name]], short)
        return replace(self, fit=fit.refit(()))

    def _is_settled(self, term: Candidate) -> bool:
        """Whether the options ask for this term."""
        scope = self.candidates.scope
        if term.kind == "pair":
            return scope.pairs is not None
        asked = {"letters": scope.options.letters, "word pairs": scope.options.ngrams}
        part = self.candidates.features[term.name].part
        return term.columns[0] in scope.named and bool(asked.get(part or "", True))

    def _strongest(self, *kinds: str) -> list[str]:
        """The terms of these kinds, or of all, by how far they set the classes apart."""
        fit = self.fit
        # A term with no power of its own may still be half of a good pair.
        strength = {
            name: (fit.powers[name] + 0.01) * term.spread
            for name, term in fit.terms.items()
            if term.kind in kinds or not kinds
        }
        return sorted(strength, key=strength.__getitem__, reverse=True)

    def _possible_pairs(self) -> list[tuple[str, str]]:
        """Pairs of the strongest categories and bins, whose tables a person could read."""
        size, order = self.candidates.size, list(self.fit.terms)
        most = min(_STRONGEST, isqrt(2 * _MOST_PAIR_LIKELIHOODS // self.fit.scores.size))
        columns = sorted(self._strongest("categorical", "binned")[:most], key=order.index)
        return [
            (a, b)
            for a, b in combinations(columns, 2)
            if size(a) > 1 < size(b)
            and size(a) * size(b) <= MOST_TABLE_CELLS
            and pair_name(a, b) not in self.candidates.scope.columns
        ]


def _with_alpha(settings: Settings, alpha: float, sample: Sample) -> Settings:
    return replace(settings, alpha=float(f"{alpha * sample.weights.mean():.1g}"))


def _reading(fit: Fit, column: str, *kinds: str) -> list[str]:
    """The terms of these kinds that read the column."""
    return [t.name for t in fit.terms.values() if column in t.columns and t.kind in kinds]


def _shared_columns(fit: Fit) -> set[str]:
    """The columns that a term of another name reads."""
    return {name for term in fit.terms.values() for name in term.columns if name != term.name}


def _with_those_that_win(fit: Fit, rivals: Iterable[Candidate]) -> Fit:
    """The fit with each rival in the place of the term of its name, if it is clearly better."""
    best = fit
    for rival in rivals:
        if best.powers[rival.name] and rival.name not in best.doubtful:
            tried = best.put([rival])
            best = tried if tried.beats(best) else best
    return fit if best is fit else best.refit()
