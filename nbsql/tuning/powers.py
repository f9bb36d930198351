"""Fitting powers and offsets: the least log loss on rows that were left out of the counts."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import Bounds, minimize

from nbsql.model.terms import Floats
from nbsql.tuning.sample import Evidence, Sample

# What a power pays for each squared step from the common power, or a pair's from 0.
RIDGE = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to count a term, and what it would say of the tested rows."""

    name: str
    kind: str
    columns: tuple[str, ...]
    evidence: Evidence
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """As nb_train's option takes them."""
    bandwidth: float = 0
    gaps: bool = False


@dataclass(frozen=True, eq=False)
class Fit:
    sample: Sample
    terms: Mapping[str, Candidate]
    powers: Mapping[str, float]
    log_offsets: Floats
    scores: Evidence
    """The log of each class's prior, times its offset, times the evidence."""
    common: float = 0
    """The best single power for the features that are not doubtful."""
    doubtful: frozenset[str] = frozenset()
    """Features that tell no more than the luckiest of that many would by chance.

    With a power each they would fit that luck, so they share one, which stays put.
    """

    @classmethod
    def of(cls, sample: Sample, terms: Collection[Candidate]) -> Self:
        """First one power for all, and then a power each, drawn toward that one."""
        scores = np.log(sample.priors).astype(np.float32)[:, None].repeat(sample.tested, axis=1)
        empty = cls(sample, {}, {}, np.zeros(sample.width), scores)
        singles = [term for term in terms if term.kind != "pair"]
        clear = empty._beyond_luck(singles)
        doubtful = frozenset(term.name for term in singles) - {term.name for term in clear}

        def shared_power(fit: Self, group: Iterable[Candidate]) -> Self:
            together = sum((term.evidence for term in group), np.zeros_like(scores))
            return fit.put([Candidate("", "", (), together)], 0).refit([""], ridge=0.5)

        one = shared_power(empty, clear)
        fit = replace(one.without(""), common=one.powers[""], doubtful=doubtful)
        fit = fit.put(terms, 0).put(clear, fit.common).refit()
        rest = [term for term in terms if term.name in doubtful]
        one = shared_power(fit, rest)
        return one.without("").put(rest, one.powers[""]).refit()

    def put(self, terms: Iterable[Candidate], power: float) -> Self:
        """With these terms at this power, each in the place of any that has its name."""
        scores, new = self.scores, {term.name: term for term in terms}
        for name, term in new.items():
            scores = np.asarray(scores + power * term.evidence - self._part(name), np.float32)
        powers = {**self.powers, **dict.fromkeys(new, power)}
        return replace(self, terms={**self.terms, **new}, powers=powers, scores=scores)

    def without(self, name: str) -> Self:
        terms, powers = dict(self.terms), dict(self.powers)
        del terms[name], powers[name]
        return replace(self, terms=terms, powers=powers, scores=self.scores - self._part(name))

    def refit(self, names: Collection[str] | None = None, ridge: float = RIDGE) -> Self:
        """With the best offsets, and the best powers for `names` or for all but the doubtful."""
        terms = self._free if names is None else [self.terms[name] for name in names]
        sample, count, shape = self.sample, len(terms), self.scores.shape
        evidence = np.array([term.evidence for term in terms], np.float32).reshape(count, *shape)
        flat = evidence.reshape(count, self.scores.size)
        start = np.array([*(self.powers[term.name] for term in terms), *self.log_offsets])
        centre = np.array([*map(self._centre, terms), *np.zeros(sample.width)])
        stiffness = np.array([2 * ridge] * count + [1] * sample.width)
        # The optimiser is far quicker if a step of 1 means as much in every direction.
        doubt = (self.posteriors * (1 - self.posteriors)) @ sample.shares
        scale = (
            np.array([*(self.curvature(each) for each in evidence), *doubt]) + stiffness
        ) ** -0.5

        def scores(step: Floats) -> Evidence:
            moved = (step * scale).astype(np.float32)
            added: Evidence = (moved[:count] @ flat).reshape(shape) + moved[count:, None]
            return self.scores + added

        def objective(step: Floats) -> tuple[float, Floats]:
            losses, posteriors = _judge(sample, scores(step))
            errors, away = _errors(sample, posteriors), start + step * scale - centre
            slope = np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]) + stiffness * away
            return losses.sum(dtype=float) + stiffness @ away**2 / 2, slope * scale

        lowest = np.array([0] * count + [-50] * sample.width)
        step = minimize(
            objective,
            np.zeros(len(start)),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds((lowest - start) / scale, np.inf),
            options={"gtol": 0.05, "ftol": 2e-6, "maxcor": 20, "maxfun": 300},
        ).x
        best = np.maximum(start + step * scale, lowest)
        powers = {
            **self.powers,
            **{term.name: float(best[place]) for place, term in enumerate(terms)},
        }
        return replace(self, powers=powers, log_offsets=best[count:], scores=scores(step))

    @cached_property
    def _judged(self) -> tuple[Evidence, Evidence]:
        return _judge(self.sample, self.scores)

    @property
    def losses(self) -> Evidence:
        """Each tested row's weighted log loss."""
        return self._judged[0]

    @property
    def posteriors(self) -> Evidence:
        return self._judged[1]

    @property
    def loss(self) -> float:
        return float(self.losses.sum(dtype=float))

    @property
    def baseline(self) -> float:
        """The log loss of a tested row, from the priors alone."""
        return float(-self.sample.priors @ np.log(self.sample.priors))

    @property
    def objective(self) -> float:
        """What fitting makes least: the loss, and what the powers and offsets pay."""
        away = np.array([self.powers[t.name] - self._centre(t) for t in self._free])
        return float(self.loss + RIDGE * away @ away + self.log_offsets @ self.log_offsets / 2)

    def curvature(self, evidence: Evidence) -> float:
        """The loss's second derivative in the power of this evidence."""
        apart = evidence - np.einsum("cr,cr->r", evidence, self.posteriors)
        return float(np.einsum("cr,cr,cr->r", apart, apart, self.posteriors) @ self.sample.shares)

    def promise(self, evidence: Evidence) -> float:
        """About how far the objective would fall if this evidence were added."""
        slope = float(np.vdot(evidence, self._slopes))
        return 0 if slope >= 0 else slope**2 / (self.curvature(evidence) + 2 * RIDGE) / 2

    @cached_property
    def _slopes(self) -> Evidence:
        return _errors(self.sample, self.posteriors)

    def _beyond_luck(self, terms: list[Candidate]) -> list[Candidate]:
        """The k most promising terms, where the last beats what the k-th luckiest noise would."""
        promise = np.array([self.promise(term.evidence) for term in terms], float)
        ranked = np.sort(promise)[::-1]
        luck = 0.5 + np.log(len(terms) / np.arange(1, len(terms) + 1))
        least = ranked[ranked > luck].min(initial=np.inf)
        return [term for term, each in zip(terms, promise, strict=True) if each >= least]

    @property
    def _free(self) -> list[Candidate]:
        return [term for name, term in self.terms.items() if name not in self.doubtful]

    def _part(self, name: str) -> Evidence | float:
        return (
            np.float32(self.powers[name]) * self.terms[name].evidence if name in self.terms else 0
        )

    def _centre(self, term: Candidate) -> float:
        return self.common if len(term.columns) == 1 else 0


def _judge(sample: Sample, scores: Evidence) -> tuple[Evidence, Evidence]:
    """Each row's weighted log loss, and its posteriors."""
    # Below this, exp gives denormal numbers, which are slow and change nothing.
    logs = scores - scores.max(axis=0)
    shares = np.exp(np.maximum(logs, -40))
    total = shares.sum(axis=0)
    shares /= total
    return (np.log(total) - logs.take(sample.own)) * sample.shares, shares


def _errors(sample: Sample, posteriors: Evidence) -> Evidence:
    """The loss's slope in each score."""
    errors = posteriors * sample.shares
    errors.ravel()[sample.own] -= sample.shares
    return errors
