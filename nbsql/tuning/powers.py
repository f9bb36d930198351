"""Weighted Naive Bayes: the powers and offsets with the least log loss on held-out rows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from nbsql.engine.arrays import Flags, Floats
from nbsql.tuning.sample import Evidence, Sample

# The L2 penalty on a power's distance from the common power, or on a pair's from 0.
L2_PENALTY = 3
# Newton's method stops when a step would lower the objective by less than this.
_TOLERANCE = 0.005
_MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to count a term, with its log likelihoods for the tested rows."""

    name: str
    kind: str
    columns: tuple[str, ...]
    evidence: Evidence
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """As nb_train's option takes them."""
    bandwidth: float = 0
    gaps: bool = False
    """Whether a missing cell is counted as a value."""

    @cached_property
    def spread(self) -> float:
        """How far the classes' log likelihoods lie below each row's largest, on average."""
        return -float(self.evidence.mean())


@dataclass(frozen=True, eq=False)
class Fit:
    """Terms with their powers, and the predictions that they make for the tested rows."""

    sample: Sample
    terms: Mapping[str, Candidate]
    powers: Mapping[str, float]
    log_offsets: Floats
    scores: Evidence
    """The joint log likelihoods: the log of prior × offset × each likelihood to its power."""
    common: float = 0
    """The best single power for the significant terms."""
    doubtful: frozenset[str] = frozenset()
    """The terms that are not significant. With a power each they would fit noise, so they share
    one, which is then held fixed."""

    @classmethod
    def of(cls, sample: Sample, terms: Collection[Candidate]) -> Self:
        """Fit one power for all the terms, and then a power each, shrunk toward that one."""
        scores = np.log(sample.priors).astype(np.float32)[:, None].repeat(sample.tested, axis=1)
        empty = cls(sample, {}, {}, np.zeros(len(scores)), scores)
        singles = [term for term in terms if term.kind != "pair"]
        clear = empty.significant_terms(singles)
        rest = [term for term in singles if term not in clear]

        def shared_power(fit: Self, group: Iterable[Candidate]) -> Self:
            together = sum((term.evidence for term in group), np.zeros_like(scores))
            return fit.put([Candidate("", "", (), together)], 0).refit([""], penalty=0.5)

        one = shared_power(empty, clear)
        doubtful = frozenset(term.name for term in rest)
        fit = replace(one.without([""]), common=one.powers[""], doubtful=doubtful)
        fit = fit.put(terms, 0).put(clear, fit.common).refit()
        one = shared_power(fit, rest)
        return one.without([""]).put(rest, one.powers[""]).refit() if rest else fit

    def put(self, terms: Iterable[Candidate], power: float | None = None) -> Self:
        """The fit with these terms at this power, or at that of the terms which they replace."""
        new = {term.name: term for term in terms}
        powers = {name: self.powers[name] if power is None else power for name in new}
        scores = self.without(name for name in new if name in self.terms).scores
        for name in filter(powers.get, new):
            scores = scores + np.float32(powers[name]) * new[name].evidence
        return replace(
            self, terms={**self.terms, **new}, powers={**self.powers, **powers}, scores=scores
        )

    def without(self, names: Iterable[str]) -> Self:
        """The fit with these terms removed, and the other powers as they are."""
        terms, powers, scores = dict(self.terms), dict(self.powers), self.scores
        for name in names:
            scores = scores - np.float32(powers.pop(name)) * terms.pop(name).evidence
        return replace(self, terms=terms, powers=powers, scores=scores)

    def refit(self, names: Collection[str] | None = None, penalty: float = L2_PENALTY) -> Self:
        """The fit with the best offsets, and the best powers for `names` or all but the doubtful.

        The objective is convex, and Newton's method finds its minimum in a few steps.
        """
        terms = self._free if names is None else [self.terms[name] for name in names]
        count, shape = len(terms), self.scores.shape
        evidence = np.array([term.evidence for term in terms], np.float32).reshape(count, *shape)
        flat = evidence.reshape(count, self.scores.size)
        centre = np.array([*map(self._centre, terms), *np.zeros(shape[0])])
        stiffness = np.array([2 * penalty] * count + [1] * shape[0])
        is_power = np.arange(len(centre)) < count

        def moved(fit: Self, x: Floats, step: Floats) -> Self:
            added = (step[:count].astype(np.float32) @ flat).reshape(shape)
            scores = fit.scores + added + step[count:, None].astype(np.float32)
            powers = dict(zip((term.name for term in terms), (x + step).tolist(), strict=False))
            powers = {**fit.powers, **powers}
            return replace(fit, powers=powers, log_offsets=(x + step)[count:], scores=scores)

        def objective(fit: Self, x: Floats) -> float:
            return float(fit.loss + stiffness @ (x - centre) ** 2 / 2)

        fit, x = self, np.array([*(self.powers[term.name] for term in terms), *self.log_offsets])
        is_stale = True
        for _ in range(_MOST_STEPS):
            if is_stale:
                hessian = fit._hessian(evidence) + np.diag(stiffness)
            gradient = np.concatenate([flat @ fit._residuals.ravel(), fit._residuals.sum(axis=1)])
            gradient = gradient + stiffness * (x - centre)
            step = _newton_step(hessian, gradient, x, is_power)
            expected = -step @ (gradient + hessian @ step / 2)
            for halvings in range(int(np.log2(max(expected / _TOLERANCE, 1)))):
                tried = moved(fit, x, taken := step / 2**halvings)
                if (gain := objective(fit, x) - objective(tried, x + taken)) > 0:
                    break
            else:
                break
            # The Hessian is most of the work, and it is kept for as long as it predicts the gain.
            fit, x, is_stale = tried, x + taken, abs(gain / expected - 1) > 0.1
        return fit

    def newton_gain(self, evidence: Evidence) -> float:
        """How far one Newton step would lower the objective if this evidence were added."""
        slope = float(np.vdot(evidence, self._residuals))
        if slope >= 0:
            return 0
        centred = evidence - np.einsum("cr,cr->r", evidence, self.posteriors)
        curvature = float(np.vdot(centred * centred, self._weighted_posteriors))
        return slope**2 / (curvature + 2 * L2_PENALTY) / 2

    def significant_terms(self, terms: list[Candidate]) -> list[Candidate]:
        """The terms that gain more than noise would, by a step-up rule like Benjamini-Hochberg."""
        gains = np.array([self.newton_gain(term.evidence) for term in terms], float)
        ranked = np.sort(gains)[::-1]
        by_chance = 0.5 + np.log(len(terms) / np.arange(1, len(terms) + 1))
        least = ranked[ranked > by_chance].min(initial=np.inf)
        return [term for term, gain in zip(terms, gains, strict=True) if gain >= least]

    def beats(self, other: Self, standard_errors: float = 1) -> bool:
        """Whether the loss is below the other's by this many standard errors, and 1 besides."""
        gains = other.losses - self.losses
        return bool(gains.sum() > 1 + standard_errors * self.sample.standard_error(gains))

    @property
    def losses(self) -> Evidence:
        """Each tested row's weighted log loss."""
        return self._softmax[0]

    @property
    def posteriors(self) -> Evidence:
        return self._softmax[1]

    @cached_property
    def loss(self) -> float:
        return float(self.losses.sum(dtype=float))

    @property
    def objective(self) -> float:
        """The loss plus the L2 penalties on the powers and the offsets."""
        away = np.array([self.powers[term.name] - self._centre(term) for term in self._free])
        return float(self.loss + L2_PENALTY * away @ away + self.log_offsets @ self.log_offsets / 2)

    @cached_property
    def _softmax(self) -> tuple[Evidence, Evidence]:
        logs = self.scores - self.scores.max(axis=0)
        # Below this, exp gives denormal numbers, which are slow and change nothing.
        posteriors = np.exp(np.maximum(logs, -40))
        total = posteriors.sum(axis=0)
        posteriors /= total
        return (
            np.log(total) - logs.take(self.sample.actual)
        ) * self.sample.loss_weights, posteriors

    @cached_property
    def _weighted_posteriors(self) -> Evidence:
        return self.posteriors * self.sample.loss_weights

    @cached_property
    def _residuals(self) -> Evidence:
        """The gradient of the loss in the scores."""
        residuals = self._weighted_posteriors.copy()
        residuals.ravel()[self.sample.actual] -= self.sample.loss_weights
        return residuals

    def _hessian(self, evidence: Evidence) -> Floats:
        """The loss's second derivatives in the powers of these terms, and then the log offsets."""
        weighted, roots = self._weighted_posteriors, np.sqrt(self._weighted_posteriors)
        centred = evidence - np.einsum("tcr,cr->tr", evidence, self.posteriors)[:, None]
        centred *= roots
        flat, across = centred.reshape(-1, roots.size), np.einsum("tcr,cr->tc", centred, roots)
        offsets = np.diag(weighted.sum(axis=1)) - weighted @ self.posteriors.T
        return np.block([[flat @ flat.T, across], [across.T, offsets]])

    @property
    def _free(self) -> list[Candidate]:
        return [term for name, term in self.terms.items() if name not in self.doubtful]

    def _centre(self, term: Candidate) -> float:
        return self.common if len(term.columns) == 1 else 0


def _newton_step(hessian: Floats, gradient: Floats, x: Floats, is_power: Flags) -> Floats:
    """The step to the minimum of a quadratic, where a power that would pass 0 is held at 0."""
    held = is_power & (x <= 0) & (gradient > 0)
    while True:
        step, free = np.where(held, -x, 0), ~held
        step[free] = -np.linalg.solve(hessian[free][:, free], (gradient + hessian @ step)[free])
        if not (negative := is_power & (x + step < 0)).any():
            return step
        held |= negative
