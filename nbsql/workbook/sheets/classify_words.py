"""A text's part of the calculation: a small dictionary word by word, a large one as a list."""

from dataclasses import replace

import numpy as np

from nbsql.core.terms import Words
from nbsql.workbook import styles
from nbsql.workbook.formulas import DASH, choose, constant, from_log, joined, log_cell
from nbsql.workbook.grid import Formula
from nbsql.workbook.live import texts
from nbsql.workbook.live.calculation import whole
from nbsql.workbook.live.matching import State
from nbsql.workbook.sheets.classify_table import left_out
from nbsql.workbook.sheets.classify_view import Line, Shown, View

_SMALL_DICTIONARY = 8
_LISTED = 30
_FRACTIONS_FIT = 3


def write_vector(view: View, row: int, term: Words) -> tuple[int, list[Line]]:
    """The text as a vector over a small dictionary. Return the next free row, and the factors."""
    if not _is_small(term):
        return row, _summed_lines(view, term)
    sheet, document = view.sheet, view.answer.reading.documents[term.name]
    sheet.heading(row, f"Likelihood of the words of {term.name}")
    sheet.put(row + 1, 0, view.target, styles.CORNER)
    sheet.put(row + 2, 0, "In the text", styles.KEY_LABEL)
    for at, shown in enumerate(view.shown, row + 3):
        sheet.put(at, 0, view.class_and_size(shown), styles.KEY_LABEL)

    lines = []
    ordered = dict.fromkeys([*view.dictionary, *term.words])
    for column, index in enumerate(map(term.words.index, ordered), 1):
        id = view.parameters.tallies.features[term.name].ids[index]
        word = Formula(
            sheet.put(row + 1, column, term.words[index], styles.HEADER), term.words[index]
        )
        count = Formula(f"COUNTIF({document.ids},{id})", document.found.count(id))
        uses = Formula(sheet.put(row + 2, column, count, styles.key(styles.CELL)), count.result)
        for at, shown in enumerate(view.shown, row + 3):
            p = view.likelihood(term, Formula(str(id), id), shown).worked()
            absent = joined("1 − {}", p) if _counts_absence(view) else constant(DASH)
            cell = choose(f"{uses.text}>0", uses.result, p, absent)
            sheet.put(at, column, view.if_used(term, cell), styles.CELL)
        sheet.widen(column, 15)
        factors = [_factor(view, term, Formula(str(id), id), uses, shown) for shown in view.shown]
        lines.append(Line(_word_label(view, term, word, uses), factors))
    return row + len(view.shown) + 4, lines


def write_word_lists(view: View, row: int) -> int:
    for term in view.parameters.texts:
        if not _is_small(term):
            row = _write_list(view, row, term)
    return row


def _is_small(term: Words) -> bool:
    return 0 < len(term.words) <= _SMALL_DICTIONARY


def _counts_absence(view: View) -> bool:
    return view.tables.settings.text_model == "bernoulli"


def _word_label(view: View, term: Words, word: Formula, uses: Formula) -> Formula:
    p = joined("P({} | {})", word, view.target)
    absent = joined("1 − {}", p) if _counts_absence(view) else joined("{}: not in the text", word)
    label = choose(f"{uses.text}=1", uses.result == 1, p, absent)
    repeated = joined("{} ^ {}", p, uses)
    label = choose(f"{uses.text}>1", whole(uses) > 1, repeated, label)
    return view.if_used(term, label, left_out(view, term))


def _factor(view: View, term: Words, id: Formula, uses: Formula, shown: Shown) -> Formula:
    p = view.likelihood(term, id, shown).decimal()
    assert isinstance(p.result, float)
    absent = Formula(f"1-{p.text}", 1 - p.result) if _counts_absence(view) else constant(DASH)
    if view.tables.settings.text_model == "multinomial":
        stored = whole(uses) * np.log(p.result) if p.result else -np.inf
        log = view.aside("log of a word's factor", log_cell(f"{uses.text}*LN({p.text})", stored))
        p = from_log(log, f"({p.text})^{uses.text}")
    return view.if_used(term, choose(f"{uses.text}>0", uses.result, p, absent))


def _summed_lines(view: View, term: Words) -> list[Line]:
    """One factor for the words present and, under `bernoulli`, one for those absent."""
    parameters, document = view.parameters, view.answer.reading.documents[term.name]
    tally = parameters.tallies.features[term.name]
    present = [tally.index(id) for id in document.found if id > 0]
    labels = range(len(view.tables.classes.labels))
    with np.errstate(divide="ignore"):
        parts = {"P(the words of {} | {})": (texts.present_log, np.log(term.probability[present]))}
        if _counts_absence(view):
            absent = np.log1p(-np.delete(term.probability, present, axis=0))
            parts["P(no other word in {} | {})"] = (texts.absent_log, absent)

    lines = []
    for pattern, (sum_of_logs, each) in parts.items():
        stored = each.sum(axis=0)
        logs = [log_cell(sum_of_logs(parameters, term, document.ids, c), stored[c]) for c in labels]
        cells = view.working.take(f"{term.name}: log", len(logs)).fill(logs)
        factors = []
        for shown in view.shown:
            log = Formula(f"INDEX({cells},{shown.number})", logs[shown.index].result)
            factors.append(view.if_used(term, from_log(view.aside("log on display", log))))
        label = joined(pattern, view.headings[term.name], view.target)
        lines.append(Line(view.if_used(term, label, left_out(view, term)), factors))
    return lines


def _write_list(view: View, row: int, term: Words) -> int:
    """A row for each known word of the text, in order of first use."""
    sheet, document = view.sheet, view.answer.reading.documents[term.name]
    known, ids = _known_words(view, term)
    skipped = Formula(
        f"COUNTIF({document.ids},{State.UNSEEN:d})", document.found.count(State.UNSEEN)
    )
    summary = joined("Known words: {}. Skipped as not in the vocabulary: {}.", known, skipped)
    more = joined(f"{{}} The first {_LISTED} are listed, and all of them count.", summary)
    sheet.heading(row, f"The words of {term.name}")
    sheet.note(row + 1, choose(f"{known.text}>{_LISTED}", whole(known) > _LISTED, more, summary))

    names = [joined("P(word | {})", shown.name) for shown in view.shown]
    with_fractions = len(view.shown) <= _FRACTIONS_FIT
    fraction_names = [shown.name for shown in view.shown] * with_fractions
    sheet.put(row + 2, 0, "Word", styles.CORNER)
    view.make_room_for_any_class(row + 2, 1, "P(word | {})")
    for column, heading in enumerate([*names, constant("Times counted"), *fraction_names], 1):
        sheet.write(row + 2, column, heading, styles.HEADER)
        sheet.widen(column, 16)
    for at, id in enumerate(ids, row + 3):
        likelihoods = [view.likelihood(term, id, shown) for shown in view.shown]
        word = Formula(f"INDEX(labels,{id.text})", term.words[likelihoods[0].value])
        uses = Formula(f"COUNTIF({document.ids},{id.text})", document.found.count(whole(id)))
        cells = [
            (word, styles.LABEL),
            *((likelihood.decimal(), styles.DECIMAL) for likelihood in likelihoods),
            (uses, styles.CELL),
            *((likelihood.worked(), styles.CELL) for likelihood in likelihoods * with_fractions),
        ]
        for column, (formula, style) in enumerate(cells):
            listed = choose(f"{id.text}>0", whole(id), formula, constant(""))
            sheet.put(at, column, listed, replace(style, bottom=0))
    return row + len(ids) + 4


def _known_words(view: View, term: Words) -> tuple[Formula, list[Formula]]:
    """How many different known words the text has, and the ids of the first few, or 0."""
    document = view.answer.reading.documents[term.name]
    ids, so_far = document.ids, view.working.take(f"{term.name}: known so far", document.ids.size)
    distinct: dict[int, None] = {}
    for place, id in enumerate(document.found):
        if id > 0:
            distinct[id] = None
        new = f"IF({ids[place]}>0,IF(MATCH({ids[place]},{ids},0)={place + 1},1,0),0)"
        so_far.put(place, Formula(f"{so_far[place - 1]}+{new}" if place else new, len(distinct)))
    listed = [*distinct, *[0] * _LISTED][: min(_LISTED, len(term.words))]
    cells = view.working.take(f"{term.name}: listed", len(listed)).fill(
        Formula(f"IFERROR(INDEX({ids},MATCH({place},{so_far},0)),0)", id)
        for place, id in enumerate(listed, 1)
    )
    known = Formula(so_far[ids.size - 1], len(distinct))
    return known, [Formula(cells[place], id) for place, id in enumerate(listed)]
