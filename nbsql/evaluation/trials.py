"""What tuning may choose from, and each choice's likelihoods on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nbsql.core.bayes import normalise
from nbsql.core.derived import DerivedTables, Settings
from nbsql.core.options import TrainOptions
from nbsql.core.progress import Progress
from nbsql.core.terms import Floats, TextModel
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.held_out import Form, held_out

ALPHAS = (1.0, 0.3, 0.1, 0.01)
# The rules of a group share their counts.
_RULE_GROUPS: tuple[tuple[TextModel, ...], ...] = (("multinomial",), ("bernoulli", "presence"))
# A factor this much smaller than another class's rules its class out, and can still be subtracted.
_FLOOR = -1e4

Logs = NDArray[np.float32]


@dataclass(frozen=True)
class Plan:
    """One way to train."""

    forms: Mapping[str, Form | None]
    """Each feature's form, or None where it is dropped."""
    settings: Settings

    def having(self, feature: str, form: Form | None) -> Self:
        return replace(self, forms={**self.forms, feature: form})

    @classmethod
    def untuned(cls, tables: DerivedTables, options: TrainOptions) -> Self:
        edges = {name.lower(): tuple(given) for name, given in (options.edges or {}).items()}
        forms = {
            role.feature: Form(role.feature, role.kind, edges.get(role.feature.lower()))
            for role in tables.roles
            if role.kind != "ignored"
        }
        return cls(forms, tables.settings)


@dataclass(frozen=True)
class Choices:
    """Everything that the caller's options leave open."""

    start: Plan
    forms: Mapping[str, tuple[Form | None, ...]]
    alphas: tuple[float, ...]
    rule_groups: tuple[tuple[TextModel, ...], ...]

    @classmethod
    def of(cls, tables: DerivedTables, options: TrainOptions) -> Self:
        start, named = Plan.untuned(tables, options), {name.lower() for name in options.roles}
        forms: dict[str, tuple[Form | None, ...]] = {}
        for feature, form in start.forms.items():
            forms[feature] = (form,) if feature.lower() in named else (form, None)
            if form and form.kind == "numeric" and feature.lower() not in named:
                forms[feature] += (Form(feature, "binned"),)
        has_text = any(role.kind == "text" for role in tables.roles)
        open_rule = has_text and options.text_model is None
        return cls(
            start,
            forms,
            ALPHAS if options.alpha is None else (tables.settings.alpha,),
            _RULE_GROUPS if open_rule else ((tables.settings.text_model,),),
        )

    def of_kind(self, *kinds: str) -> list[Form]:
        return [f for forms in self.forms.values() for f in forms if f and f.kind in kinds]

    def settings(self, *rules: TextModel) -> list[Settings]:
        """Every alpha with each of `rules`, or else with every rule."""
        return [
            replace(self.start.settings, alpha=alpha, text_model=rule)
            for rule in rules or sum(self.rule_groups, ())
            for alpha in self.alphas
        ]

    @property
    def passes(self) -> list[tuple[str, list[Form], list[Settings]]]:
        """The forms and settings to try, in groups that each take one count of the rows."""
        smoothed = self.settings(self.start.settings.text_model)
        groups = [
            ("Gaussians", self.of_kind("numeric"), smoothed[:1]),
            ("categories and bins", self.of_kind("categorical", "binned"), smoothed),
            *((" and ".join(r), self.of_kind("text"), self.settings(*r)) for r in self.rule_groups),
        ]
        return [group for group in groups if group[1]]

    @property
    def steps(self) -> int:
        return sum(len(variants) for _, _, variants in self.passes)


class Trials:
    """Cross-validates any plan by adding up likelihoods that were worked out once."""

    def __init__(self, folds: Folds, choices: Choices, progress: Progress) -> None:
        self.folds, self._log_priors = folds, folds.log_priors()
        self._logs: dict[tuple[object, ...], Logs] = {}
        tried: set[tuple[str, Settings]] = set()
        for what, forms, variants in choices.passes:
            progress(len(tried), choices.steps, f"Trying {what}")
            for found in held_out(folds, forms, variants):
                if (what, found.settings) not in tried:
                    tried.add((what, found.settings))
                    progress(len(tried), choices.steps, f"Trying {what}")
                key = _key(found.form, found.settings)
                if key not in self._logs:
                    self._logs[key] = np.zeros(self._log_priors.shape, np.float32, "F")
                top = np.maximum(found.logs.max(axis=1, keepdims=True), -np.finfo(float).max)
                self._logs[key][folds.tests[found.fold]] = np.maximum(found.logs - top, _FLOOR)

    def likelihoods(self, form: Form | None, settings: Settings) -> Logs | float:
        """Rows by classes, up to a constant per row. A form with nothing to say gives 0."""
        return self._logs.get(_key(form, settings), 0.0) if form else 0.0

    def joint_logs(self, plan: Plan) -> Floats:
        logs = self._log_priors.copy("F")
        for form in plan.forms.values():
            logs += self.likelihoods(form, plan.settings)
        return logs

    def errors(self, joint_logs: Floats) -> Floats:
        """Each row's Brier score: the squared distance from its posteriors to the truth."""
        misses = np.nan_to_num(normalise(joint_logs), copy=False)
        misses[np.arange(len(misses)), self.folds.rows.classes] -= 1
        return np.asarray(np.square(misses, out=misses).sum(axis=1))


def _key(form: Form, settings: Settings) -> tuple[object, ...]:
    """A form, and those of the settings that bear on it."""
    alpha = None if form.kind == "numeric" else settings.alpha
    return form, alpha, settings.text_model if form.kind == "text" else None
