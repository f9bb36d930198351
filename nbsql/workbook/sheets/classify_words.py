"""A text's part of the calculation: a small dictionary word by word, a large one as a list."""

import math
from dataclasses import replace

from nbsql.model.terms import Words
from nbsql.workbook import styles
from nbsql.workbook.formulas import DASH, choose, constant, from_log, joined, log_cell
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.parameters import ClassNumber
from nbsql.workbook.live.strip import steps
from nbsql.workbook.sheets.classes import class_and_size, class_name
from nbsql.workbook.sheets.classify_factors import factor_from_log, likelihood_from_log
from nbsql.workbook.sheets.classify_view import FactorRow, View

LISTED = 30
_SMALL_DICTIONARY = 8
_FRACTIONS_FIT = 3


def write_factors(view: View, row: int, term: Words) -> tuple[int, list[FactorRow]]:
    """The text as a vector over a small dictionary. Return the next free row, and the factors."""
    if not _is_vector(view, term):
        return row, _summed_rows(view, term)
    sheet, document = view.sheet, view.answer.row.documents[term.name]
    sheet.heading(row, f"Likelihood of the words of {term.name}")
    sheet.put(row + 1, 0, view.target, styles.CORNER)
    sheet.put(row + 2, 0, "In the text", styles.KEY_LABEL)
    for at, label in enumerate(view.shown, row + 3):
        sheet.put(at, 0, class_and_size(view.tables, label), styles.KEY_LABEL)

    lines = []
    ordered = dict.fromkeys([*view.dictionary, *term.words])
    for column, index in enumerate(map(term.words.index, ordered), 1):
        number, spelt = view.parameters.tallies[term.name].ids[index], term.words[index]
        id = Formula(str(number), number)
        word = Formula(sheet.put(row + 1, column, spelt, styles.HEADER), spelt)
        count = Formula(f"COUNTIF({document.ids},{number})", document.found.count(number))
        uses = Formula(sheet.put(row + 2, column, count, styles.key(styles.CELL)), count.result)
        for at, label in enumerate(view.shown, row + 3):
            p = view.parameters.likelihood(term, id, label).worked()
            absent = joined("1 − {}", p) if term.rule == "bernoulli" else constant(DASH)
            cell = choose(f"{uses.text}>0", uses.result, p, absent)
            sheet.put(at, column, view.if_used(term, cell), styles.CELL)
        sheet.sizes.widen(column, 15)
        factors = [_factor(view, term, id, uses, label) for label in view.shown]
        lines.append(FactorRow(_word_label(view, term, word, uses), factors))
    return row + len(view.shown) + 4, lines


def write_word_lists(view: View, row: int) -> int:
    for term in view.parameters.texts:
        if not _is_vector(view, term):
            row = _write_list(view, row, term)
    return row


def _is_vector(view: View, term: Words) -> bool:
    """Whether each word can be a factor of its own."""
    plain = term.rule != "damped" and not view.parameters.powered
    return plain and 0 < len(term.words) <= _SMALL_DICTIONARY


def _word_label(view: View, term: Words, word: Formula, uses: Formula) -> Formula:
    p = joined("P({} | {})", word, view.target)
    absent = (
        joined("1 − {}", p) if term.rule == "bernoulli" else joined("{}: not in the text", word)
    )
    label = choose(f"{uses.text}=1", uses.result == 1, p, absent)
    return view.label(
        term, choose(f"{uses.text}>1", uses.whole > 1, joined("{} ^ {}", p, uses), label)
    )


def _factor(view: View, term: Words, id: Formula, uses: Formula, label: ClassNumber) -> Formula:
    p = view.parameters.likelihood(term, id, label).decimal()
    absent = Formula(f"1-{p.text}", 1 - p.number) if term.rule == "bernoulli" else constant(DASH)
    if term.rule == "multinomial":
        stored = uses.whole * math.log(p.number) if p.number else -math.inf
        log = view.aside("log of a word's factor", log_cell(f"{uses.text}*LN({p.text})", stored))
        p = from_log(log, f"({p.text})^{uses.text}")
    return view.if_used(term, choose(f"{uses.text}>0", uses.result, p, absent))


def _summed_rows(view: View, term: Words) -> list[FactorRow]:
    """One factor for the text; or, where no power joins them, one more for the absent words."""
    document = view.answer.row.documents[term.name]

    def labelled(pattern: str) -> Formula:
        return view.label(term, joined(pattern, view.name(term), view.target))

    if term.rule != "bernoulli" or view.parameters.powered:
        likelihoods, factors = (
            [view.if_used(term, form(view, term, label)) for label in view.shown]
            for form in (likelihood_from_log, factor_from_log)
        )
        root = " ^ (1 / √known words)" * (term.rule == "damped")
        return [FactorRow(labelled("P(the words of {} | {})" + root), factors, likelihoods, term)]
    rows = []
    for pattern, part in (
        ("P(the words of {} | {})", document.present_log),
        ("P(no other word in {} | {})", document.absent_log),
    ):
        logs = (log_cell(log.text, log.number) for log in map(part, view.shown))
        factors = [view.if_used(term, from_log(view.aside("log on display", log))) for log in logs]
        rows.append(FactorRow(labelled(pattern), factors))
    return rows


def _write_list(view: View, row: int, term: Words) -> int:
    """A row for each known word of the text, in order of first use."""
    sheet, document = view.sheet, view.answer.row.documents[term.name]
    known, ids = _known_words(view, term)
    skipped = Formula(
        f"COUNTIF({document.ids},{State.UNSEEN:d})", document.found.count(State.UNSEEN)
    )
    summary = joined("Known words: {}. Skipped as not in the vocabulary: {}.", known, skipped)
    more = joined(f"{{}} The first {LISTED} are listed, and all of them count.", summary)
    sheet.heading(row, f"The words of {term.name}")
    sheet.note(row + 1, choose(f"{known.text}>{LISTED}", known.whole > LISTED, more, summary))

    names = [class_name(view.tables, label) for label in view.shown]
    with_fractions = len(view.shown) <= _FRACTIONS_FIT
    chances = [joined("P(word | {})", name) for name in names]
    sheet.put(row + 2, 0, "Word", styles.CORNER)
    view.make_room_for_any_class(row + 2, range(1, len(names) + 1), "P(word | {})")
    for column, heading in enumerate(
        [*chances, constant("Times counted"), *names * with_fractions], 1
    ):
        sheet.write(row + 2, column, heading, styles.HEADER)
        sheet.sizes.widen(column, 16)
    for at, id in enumerate(ids, row + 3):
        likelihoods = [view.parameters.likelihood(term, id, label) for label in view.shown]
        word = Formula(f"INDEX(labels,{id.text})", term.words[likelihoods[0].value])
        uses = Formula(f"COUNTIF({document.ids},{id.text})", document.found.count(id.whole))
        cells = [
            (word, styles.LABEL),
            *((likelihood.decimal(), styles.DECIMAL) for likelihood in likelihoods),
            (uses, styles.CELL),
            *((likelihood.worked(), styles.CELL) for likelihood in likelihoods * with_fractions),
        ]
        for column, (formula, style) in enumerate(cells):
            listed = choose(f"{id.text}>0", id.whole, formula, constant(""))
            sheet.put(at, column, listed, replace(style, bottom=0))
    return row + len(ids) + 4


def _known_words(view: View, term: Words) -> tuple[Formula, list[Formula]]:
    """How many different known words the text has, and the ids of the first few, or 0."""
    document = view.answer.row.documents[term.name]
    ids, so_far = document.ids, view.working.take(f"{term.name}: known so far", document.ids.size)
    distinct: dict[int, None] = {}
    for place, id in enumerate(document.found):
        if id > 0:
            distinct[id] = None
        new = f"IF({ids[place]}>0,IF(MATCH({ids[place]},{ids},0)={place + 1},1,0),0)"
        so_far.put(place, Formula(f"{so_far[place - 1]}+{new}" if place else new, len(distinct)))
    listed = [
        Formula(f"IFERROR(INDEX({ids},MATCH({place},{so_far},0)),0)", id)
        for place, id in enumerate([*distinct, *[0] * LISTED][: min(LISTED, len(term.words))], 1)
    ]
    known = Formula(so_far[ids.size - 1], len(distinct))
    return known, steps(view.working, f"{term.name}: listed", listed)[1]
