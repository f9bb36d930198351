"""Tuning from start to end: draw a sample, search it, and count every row as the search chose."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import exp
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from nbsql.engine.arrays import Floats, Indexes, to_arrow, to_numpy, whole
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier
from nbsql.errors import listed
from nbsql.model.kinds import KINDS
from nbsql.model.stored import StoredModel
from nbsql.training import Progress, silent
from nbsql.training.groups import Groups, Key, find_groups, find_key
from nbsql.training.options import TrainOptions
from nbsql.training.train import find_roles, train
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Feature, Scope, read_features, read_labels
from nbsql.tuning.sample import Sample, cases_of, draw
from nbsql.tuning.search import Search

FEWEST_ROWS = 20
_STEPS = (
    ("Testing the strings", Search.test_strings),
    ("Choosing alpha", Search.choose_alpha),
    ("Smoothing the bins", Search.sharpen),
    ("Trying pairs", Search.add_pairs),
    ("Trying finer pairs", Search.sharpen_pairs),
    ("Testing the lists of values", Search.test_lists),
    ("Trying normal curves", Search.try_curves),
    ("Dropping what adds nothing", Search.prune),
    ("Rounding the powers", Search.round_off),
)
# With drawing the sample and the first fit before them, and counting after.
ALL_STEPS = len(_STEPS) + 3

# The limit on threads is the whole process's, so one search at a time sets and restores it.
_lock = threading.RLock()
_thread_pools = cache(ThreadpoolController)


def tune(
    con: Connection,
    source: str,
    options: TrainOptions,
    progress: Progress = silent,
    coded: str | None = None,
) -> tuple[StoredModel, tuple[str, ...]]:
    """The tuned model of the view `source`, and notes on what was chosen.

    `coded` is a view of the same rows that is quicker to read.
    """
    progress(0, ALL_STEPS, "Drawing a sample")
    roles = find_roles(con, source, options, coded)
    scope = Scope.of(options, roles, con.sql(f"FROM {identifier(source)}").columns)
    key = find_key(con, coded or source, options, scope.kinds_and_notes)
    rows = draw(con, coded or source, options, list(scope.kinds), scope.sample_size, key)
    choices = choose(rows, scope, key, progress)
    # Tuning may drop every feature, but a model that it leaves untuned must have one.
    counted = train(
        con, source, choices.options, coded, needs_features=choices.options.terms is None
    )
    model = choices.added_to(counted)
    progress(ALL_STEPS, ALL_STEPS, "Tuned")
    return model, choices.notes


@dataclass(frozen=True)
class Choices:
    """What a search found."""

    options: TrainOptions
    """The options that count the tuned model's tables."""
    notes: tuple[str, ...]
    learnt: str = "[]"
    """The powers, offsets and features' notes, as `_nb_with_learnt` takes them."""

    @classmethod
    def none(cls, scope: Scope, why: str) -> "Choices":
        """The choices that leave the model untuned."""
        return cls(scope.options, (f"Tuning changed nothing: {why}.",))

    def added_to(self, counted: StoredModel) -> StoredModel:
        """The tuned model: the one that these options counted, with what was learnt."""
        return counted.changed_by("_nb_with_learnt", self.learnt)


def choose(rows: pa.Table, scope: Scope, key: Key | None, progress: Progress) -> Choices:
    """Search the drawn rows for the best terms and powers."""
    class_keys, classes = read_labels(whole(rows["_nb_class"]), scope.settings)
    weights = to_numpy(whole(rows["_nb_weight"]))
    features = read_features(rows, scope, len(class_keys))
    if not features or len(class_keys) < 2:
        return Choices.none(scope, "it needs a feature and two classes")
    groups = _groups(rows, features, classes, weights, scope, key)
    if groups.divisible.any():
        return choose(cases_of(rows, classes, groups, scope.sample_size), scope, key, progress)
    if len(rows) < FEWEST_ROWS:
        why = f"{len(rows)} rows are too few to learn powers from. It needs {FEWEST_ROWS}"
        return Choices.none(scope, why)
    if groups.count < 2:
        return Choices.none(scope, "the rows are all of one group")

    # On one thread, sums come out the same on any machine, and arrays this small are no slower.
    with _lock, _thread_pools().limit(limits=1, user_api="blas"):
        progress(1, ALL_STEPS, "Fitting the powers")
        sample = Sample.of(classes, weights, groups, len(features))
        search = Search.start(Candidates(sample, features, scope))
        for done, (what, step) in enumerate(_STEPS, 2):
            progress(done, ALL_STEPS, what)
            search = step(search)
    progress(ALL_STEPS - 1, ALL_STEPS, "Counting")
    learnt = [*_learnt_rows(search, class_keys), *_feature_notes(search)]
    return Choices(_options(search), tuple(_notes(search, groups.sentence)), json.dumps(learnt))


def _groups(
    rows: pa.Table,
    features: list[Feature],
    classes: Indexes,
    weights: Floats,
    scope: Scope,
    key: Key | None,
) -> Groups:
    """The rows' groups. Cells are compared once read, so `NA` and NULL give the same folds."""
    cells = {feature.column: rows[feature.column] for feature in features}
    kinds = {name: scope.roles[name].kind for name in cells}
    for feature in features:
        if feature.name == feature.column and isinstance(feature.cells, np.ndarray):
            cells[feature.name] = to_arrow(feature.cells)
    table = pa.table(cells | ({key.column: rows[key.column]} if key else {}))
    return find_groups(table, kinds, classes, weights, key, scope.options.group_by != "")


def _options(search: Search) -> TrainOptions:
    """The options that count exactly the search's terms."""
    given, settings = search.candidates.scope.options, search.settings
    terms, features = search.fit.terms.values(), search.candidates.features
    singles = [features[term.name] for term in terms if term.kind != "pair"]
    kinds: dict[str, str] = {}
    for feature in singles:
        # A category's words come after its values, and leave it a category.
        kinds.setdefault(feature.column, search.fit.terms[feature.name].kind)
    named: dict[str, Any] = {
        kind.option: tuple(name for name in kinds if kinds[name] == kind.name)
        for kind in KINDS
        if kind.read_as
    }
    parts = {feature.part for feature in singles}
    if any(feature.kind == "text" for feature in singles):
        named["text_model"] = settings.text_model
        named["ngrams"] = 2 if "word pairs" in parts else given.ngrams
        named["letters"] = settings.letters if "letters" in parts else given.letters
    return replace(
        given,
        **named,
        features=(),
        edges={name: list(edges) for t in terms for name, edges in t.edges.items()} or None,
        pairs=tuple((t.columns[0], t.columns[1]) for t in terms if t.kind == "pair"),
        terms=tuple(feature.name for feature in singles if feature.name != feature.column),
        alpha=settings.alpha,
        smoothing=settings.smoothing,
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
    """The reason for each feature's kind, since counting says only that the options named it."""
    roles = search.candidates.scope.roles
    # The note on a string that was ignored may go on to advise tuning.
    notes = {name: role.note.split(";")[0] for name, role in roles.items()}
    notes |= dict.fromkeys(
        _dropped(search), "dropped by tuning: it adds nothing to the other features"
    )
    for name, term in search.fit.terms.items():
        if name not in roles:
            notes[name] = "added by tuning"
        elif term.kind != roles[name].kind:
            notes[name] = "binned by tuning" if term.kind == "binned" else "read as words by tuning"
    return (_row("feature", name, note=note) for name, note in notes.items())


def _row(
    section: str, name: str, n: float | None = None, note: str | None = None
) -> dict[str, object]:
    return {"section": section, "name": name, "n": n, "note": note}


def _dropped(search: Search) -> list[str]:
    """The columns that were tried and that no term reads."""
    used = {name for term in search.fit.terms.values() for name in term.columns}
    tried = dict.fromkeys(feature.column for feature in search.candidates.features.values())
    return [name for name in tried if name not in used]


def _notes(search: Search, kept_together: str | None) -> Iterator[str]:
    fit, scope, sample = search.fit, search.candidates.scope, search.fit.sample
    terms, loss = fit.terms.values(), fit.loss / sample.loss_weights.sum()
    if terms:
        yield (
            f"Tuning learnt a power for each table from {sample.tested:,} rows, each predicted from"
            f" the counts of other rows. Their log loss is {loss:.3f}, against"
            f" {-sample.priors @ np.log(sample.priors):.3f} from the priors alone."
        )
    else:
        yield (
            "Tuning dropped every feature, since none clearly tells the classes apart. The model is"
            " just the priors. To keep a column, name it in an option such as text or categorical."
        )
    if kept_together:
        yield kept_together
    if terms and scope.options.alpha is None:
        yield f"Tuning set alpha to {search.settings.alpha:g}."
    read_as_words = list(dict.fromkeys(term.columns[0] for term in terms if term.kind == "text"))
    changes = {
        "binned": [t.name for t in terms if t.kind == "binned" and t.name not in scope.named],
        "counts a missing cell as a value in": [t.name for t in terms if t.gaps],
        "added": [t.name for t in terms if t.name not in scope.roles],
        "dropped": _dropped(search),
    }
    for change, names in changes.items():
        if names:
            yield f"Tuning {change} {listed(names)}."
    if read_as_words:
        yield f"Tuning read {listed(read_as_words)} as words, and the model holds those words."
    if read_as_words and search.settings.text_model == "damped":
        yield "Tuning counts a word once in each text, and damps the evidence of long texts."
