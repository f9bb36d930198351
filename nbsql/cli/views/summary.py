"""What a model learnt from: its rows, classes, columns and settings."""

import itertools
from collections.abc import Mapping, Sequence

from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.display.workings import is_tuned
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count, counted, measure, percent
from nbsql.model.terms import Keys, Lookup, Words

MOST_CLASSES = 10


def largest_classes(tables: DerivedTables, everything: bool) -> list[int]:
    """The classes to show, in display order."""
    n = tables.classes.n
    by_size = sorted(range(len(n)), key=lambda index: -n[index])
    return sorted(by_size if everything else by_size[:MOST_CLASSES])


def print_summary(tables: DerivedTables, everything: bool = False) -> None:
    classes = tables.classes
    rows = "given probabilities" if tables.given else counted(classes.n.sum(), "row")
    layout.say(
        f"A model of {tables.settings.target}: {rows},"
        f" {counted(len(classes.labels), 'class', 'classes')},"
        f" {counted(len(tables.terms), 'feature')}.",
        "bold",
    )
    if classes.skipped:
        layout.say(f"Skipped {counted(classes.skipped, 'row')} with no class.")
    layout.say(f"Settings: {', '.join(_settings(tables))}.")
    layout.say()
    _print_classes(tables, everything)
    if tables.roles:
        layout.say()
        _print_roles(tables)


def _settings(tables: DerivedTables) -> list[str]:
    settings, classes, costs = tables.settings, tables.classes, tables.classes.costs
    said = [f"alpha {measure(settings.alpha)}"]
    if settings.smoothing == "prior":
        said.append("smoothing by the classes' sizes")
    if settings.group_by:
        said.append(f"rows grouped by {settings.group_by}")
    if settings.weight:
        said.append(f"rows weighted by {settings.weight}")
    if settings.case_sensitive:
        said.append("case-sensitive")
    if tables.texts:
        said.append(
            f"{settings.text_model} {'words' if settings.ngrams == 1 else 'words and pairs'}"
        )
        if settings.letters:
            said.append(f"runs of {settings.letters} letters")
        if settings.vocabulary:
            said.append("a fixed vocabulary")
        if settings.min_count > 1:
            said.append(f"min count {measure(settings.min_count)}")
    if tables.classes.priors_given:
        said.append("given priors")
    if settings.min_confidence:
        said.append(f"min confidence {percent(settings.min_confidence)}")
    if (threshold := classes.threshold) is not None and classes.positive is not None:
        said.append(f"{classes.labels[classes.positive]} from a posterior of {percent(threshold)}")
    elif costs is not None:
        said += [
            f"taking {actual} for {predicted} costs {measure(costs[row, column])}"
            for (row, actual), (column, predicted) in itertools.product(
                enumerate(tables.classes.labels), repeat=2
            )
            if costs[row, column] != (row != column)
        ]
    return said


def _print_classes(tables: DerivedTables, everything: bool) -> None:
    classes, shown = tables.classes, largest_classes(tables, everything)
    figures = {"rows": list(map(count, classes.n[shown]))} if not tables.given else {}
    figures["prior"] = list(map(percent, classes.priors[shown]))
    if classes.offsets is not None:
        figures["offset"] = list(map(measure, classes.offsets[shown]))
    names = TextColumn("class", [classes.labels[index] for index in shown])
    layout.table([names, *(TextColumn(*each, right=True) for each in figures.items())])
    if hidden := len(classes.labels) - len(shown):
        more = counted(hidden, "smaller class", "smaller classes")
        layout.say(f"And {more}, which nbsql show --all lists.", "dim")


def _print_roles(tables: DerivedTables) -> None:
    roles = tables.roles
    kinds = [Styled(role.kind, "yellow" if role.kind == "ignored" else "") for role in roles]
    powers = ["" if role.power is None else f"{role.power:.2f}" for role in roles]
    gaps = [count(role.missing) if role.missing else "" for role in roles]
    layout.table(
        [
            TextColumn("column", [role.feature for role in roles]),
            TextColumn("role", kinds),
            *([TextColumn("missing", gaps, right=True)] if any(gaps) else []),
            *([TextColumn("power", powers, right=True)] if is_tuned(tables) else []),
            TextColumn("why", [role.note or "" for role in roles]),
        ]
    )


def print_changes(old: DerivedTables, new: DerivedTables) -> None:
    """What an update added."""
    before, after = old.classes, new.classes
    added = counted(after.n.sum() - before.n.sum(), "row")
    layout.say(f"Added {added} to {count(before.n.sum())}, which makes {count(after.n.sum())}.")
    if skipped := after.skipped - before.skipped:
        layout.say(f"Skipped {counted(skipped, 'row')} with no class.")
    if labels := _unmatched(after.labels, after.matches, before.matches):
        layout.say(f"New classes: {_some(labels)}.")
    earlier = {term.name: term for term in old.terms}
    for term in new.terms:
        match earlier.get(term.name), term:
            case None, _:
                layout.say(f"{term.name} now counts as evidence.")
            case Lookup(index=Keys(matches=known)), Lookup(index=Keys() as keys):
                if values := _unmatched(keys.present, keys.matches, known):
                    layout.say(f"New values of {term.name}: {_some(values)}.")
            case Words(words=known_words), Words(words=words):
                if gained := len(words) - len(known_words):
                    new_one = "new token" if term.letters else "new word"
                    layout.say(f"{term.name} has {counted(gained, new_one)}.")


def _unmatched(names: Sequence[str], now: Mapping[str, int], then: Mapping[str, int]) -> list[str]:
    """The names that are new. Keys decide, since new rows can change the spelling that is shown."""
    known = {index for key, index in now.items() if key in then}
    return [name for index, name in enumerate(names) if index not in known]


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")
