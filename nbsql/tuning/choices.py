"""What a search found, as options for training, rows for the model, and sentences for people."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp
from typing import Any, Self

from nbsql.errors import listed
from nbsql.model.kinds import KINDS
from nbsql.training.options import TrainOptions
from nbsql.tuning.search import Search

TUNED = "by tuning"


@dataclass(frozen=True)
class Choices:
    options: TrainOptions
    """They count the tuned model's tables."""
    learnt: str
    """For `_nb_with_learnt`."""
    notes: tuple[str, ...]

    @classmethod
    def none(cls, options: TrainOptions, why: str) -> Self:
        return cls(options, "[]", (f"Tuning changed nothing: {why}.",))

    @classmethod
    def of(cls, search: Search, options: TrainOptions, class_keys: list[str]) -> Self:
        rows = [*_learnt_rows(search, class_keys), *_feature_notes(search)]
        return cls(_options(search, options), json.dumps(rows), tuple(_notes(search)))


def _options(search: Search, given: TrainOptions) -> TrainOptions:
    scope, terms = search.candidates.scope, search.fit.terms.values()
    named: dict[str, Any] = {
        kind.option: tuple(dict.fromkeys(t.columns[0] for t in terms if t.kind == kind.name))
        for kind in KINDS
        if kind.read_as
    }
    extra = tuple(t.name for t in terms if t.kind != "pair" and t.name not in scope.kinds)
    if named["text"]:
        unpaired = not any(t.kind == "text" and t.name in extra for t in terms)
        named |= {"text_model": scope.text_model, "ngrams": given.ngrams or (1 if unpaired else 2)}
    return replace(
        given,
        **named,
        features=(),
        edges={name: list(edges) for t in terms for name, edges in t.edges.items()} or None,
        pairs=tuple((t.columns[0], t.columns[1]) for t in terms if t.kind == "pair"),
        terms=extra,
        alpha=search.alpha,
    )


def _learnt_rows(search: Search, class_keys: list[str]) -> Iterator[dict[str, object]]:
    fit = search.fit
    for name, term in fit.terms.items():
        yield _row("power", name, fit.powers[name])
        if term.bandwidth:
            yield _row("bandwidth", name, term.bandwidth)
        if term.gaps:
            yield _row("gaps", name)
    for key, log_offset in zip(class_keys, fit.log_offsets, strict=True):
        yield _row("offset", key, float(f"{exp(log_offset):.3g}"))


def _feature_notes(search: Search) -> Iterator[dict[str, object]]:
    """Counting again names every column in the options, so each needs its own reason back."""
    scope, terms = search.candidates.scope, search.fit.terms
    notes = {
        name: note for name, note in scope.notes.items() if name in terms or name not in scope.kinds
    }
    notes |= dict.fromkeys(
        _dropped(search), f"dropped {TUNED}: it adds nothing to the other features"
    )
    for name, term in terms.items():
        if name not in scope.notes:
            notes[name] = f"added {TUNED}"
        elif term.kind == "binned" and scope.kinds[name].name != "binned":
            notes[name] = f"binned {TUNED}"
    return (_row("feature", name, note=note) for name, note in notes.items())


def _row(
    section: str, name: str, n: float | None = None, note: str | None = None
) -> dict[str, object]:
    return {"section": section, "name": name, "n": n, "note": note}


def _dropped(search: Search) -> list[str]:
    used = {name for term in search.fit.terms.values() for name in term.columns}
    return [name for name in search.candidates.scope.kinds if name not in used]


def _notes(search: Search) -> Iterator[str]:
    fit, scope = search.fit, search.candidates.scope
    terms, loss = fit.terms.values(), fit.loss / fit.sample.shares.sum()
    yield (
        f"Tuning learnt a power for each table from {fit.sample.tested:,} rows, each left out of"
        f" the counts in turn. Their log loss is {loss:.3f}, against {fit.baseline:.3f} from the"
        " priors alone."
    )
    if scope.alpha is None:
        yield f"Tuning set alpha to {search.alpha:g}."
    changes = {
        "binned": [t.name for t in terms if t.kind == "binned" and t.name not in scope.named],
        "counts a missing cell as a value in": [t.name for t in terms if t.gaps],
        "added": [t.name for t in terms if t.name not in scope.notes],
        "dropped": _dropped(search),
    }
    for change, names in changes.items():
        if names:
            yield f"Tuning {change} {listed(names)}."
    if scope.text_model == "damped" and any(t.kind == "text" for t in terms):
        yield "Tuning counts a word once in each text, and damps the evidence of long texts."
