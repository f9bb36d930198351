"""How a text model is shown: the Words sheet, and a text's own words on Classify.

Runs of letters mean little to a reader, so they are only shown gathered under their words.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbsql.model.terms import TextModel, Words
from nbsql.workbook import limits, styles
from nbsql.workbook.formulas import (
    DASHED,
    ZERO,
    Span,
    choose,
    constant,
    from_log,
    joined,
    log_cell,
    top_indexes,
)
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.cells import State
from nbsql.workbook.live.encoding import Document, masked_log
from nbsql.workbook.live.lookups import is_complement
from nbsql.workbook.live.parameters import ClassNumber, Likelihood, Parameters
from nbsql.workbook.sheets.calculation import FactorRow, View, factor_from_log, likelihood_from_log

_PER_CLASS = 10
_SIDE_BY_SIDE = 3
_RULES: dict[TextModel, str] = {
    "presence": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). Each word "
    "present counts once.",
    "bernoulli": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). A word that "
    "is absent counts too, as 1 − P.",
    "multinomial": "P(w | class) = (uses of the word + alpha) / (all uses + alpha × vocabulary "
    "size). A word counts each time it is used.",
    "binary": "P(w | class) = (texts with the word + alpha) / (the sum of those counts + alpha × "
    "vocabulary size). Each word present counts once.",
    "complement": "P(w | not class) = (uses of the word in the other classes + alpha) / (all their "
    "uses + alpha × vocabulary size). Each use of a word divides the class's product by that.",
    "damped": "P(w | class) = (texts with the word + alpha) / (the sum of those counts + alpha × "
    "vocabulary size). Each word present counts once, and their product is raised to 1 / √(known "
    "words), so that a long text is not too sure of itself.",
}
_LISTED, _LISTED_ABOVE_ANOTHER = 30, 6
_SMALL_DICTIONARY = 8


def write_words(sheet: Sheet, parameters: Parameters) -> None:
    """Write the Words sheet: P(word | class), with the most telling words first."""
    row = sheet.open_with("Words", _RULES[parameters.texts[0].rule] + parameters.smoothing_note)
    few = len(parameters.classes) <= _SIDE_BY_SIDE
    for term in parameters.texts:
        sheet.heading(row, term.name)
        if term.letters:
            sheet.note(
                row + 1,
                f"Each word is also cut into runs of {term.letters} letters, so that a new or "
                f"misspelt word still counts. The {len(term.words):,} runs are counted like words, "
                "on the hidden Lookups sheet. Classify shows their product for each word.",
            )
            row += 3
        else:
            write = _write_side_by_side if few else _write_by_class
            row = write(sheet, row + 1, parameters, term) + 1


def _given(term: Words) -> str:
    """What a likelihood's heading has before the class."""
    return "not " * is_complement(term)


def _likelihood(
    sheet: Sheet, at: tuple[int, int], parameters: Parameters, term: Words, word: int, c: int
) -> Likelihood:
    """Put a word's count in a cell, and return the likelihood that follows from it."""
    block = parameters.blocks[term.name]
    n = block.move(word, c, sheet, at, styles.CELL)
    if is_complement(term):
        n = f"({term.n[word].sum():.17G}-{n})"
    return replace(parameters.likelihood(term, ZERO, parameters.classes[c]), value=word, n=n)


def _write_side_by_side(sheet: Sheet, row: int, parameters: Parameters, term: Words) -> int:
    tables, classes = parameters.tables, parameters.classes
    labels, width = tables.classes.labels, len(classes)
    words = top_indexes(term.leaning.max(axis=1), limits.WORDS_SHOWN)
    if len(words) < len(term.words):
        sheet.note(row, _omission(f"The {len(words):,} most telling", term))
        row += 1
    chances = [f"P(w | {_given(term)}{label})" for label in labels]
    sheet.put_header(row, ["Word", *chances, *chances, *(f"Count, {label}" for label in labels)])
    if len(parameters.texts) == 1:
        sheet.xlsx.repeat_rows(row)
    for at, word in enumerate(words, row + 1):
        likelihoods = [
            _likelihood(sheet, (at, 1 + 2 * width + c), parameters, term, word, c)
            for c in range(width)
        ]
        sheet.put(at, 0, term.words[word], styles.LABEL)
        sheet.put_row(at, 1, [each.worked() for each in likelihoods], styles.CELL)
        sheet.put_row(at, 1 + width, [each.decimal() for each in likelihoods], styles.DECIMAL)

    row += len(words) + 1
    sheet.put(row, 0, "Prior", styles.KEY_LABEL)
    sheet.put_row(row, 1, [parameters.prior_fraction(c) for c in classes], styles.KEY_CELL)
    sheet.put_row(
        row, 1 + width, [parameters.prior(c) for c in classes], styles.key(styles.DECIMAL)
    )
    sheet.put_row(row, 1 + 2 * width, [None] * width, styles.KEY_CELL)
    return row + 1


def _write_by_class(sheet: Sheet, row: int, parameters: Parameters, term: Words) -> int:
    """Many classes do not fit side by side, so each gets a short list of its own words."""
    tables, telling = parameters.tables, term.leaning
    sheet.note(row, _omission("Each class's most telling", term))
    chance = f"P(w | {_given(term)}class)"
    sheet.put_header(row + 1, [tables.settings.target, "Word", chance, chance, "Count"])
    row += 2
    for c, label in enumerate(tables.classes.labels):
        words = top_indexes(telling[:, c], _PER_CLASS)
        for word in words:
            likelihood = _likelihood(sheet, (row, 4), parameters, term, word, c)
            if word == words[0]:
                sheet.put(row, 0, label, styles.KEY_LABEL)
            sheet.put(row, 1, term.words[word], styles.TEXT)
            sheet.put(row, 2, likelihood.worked(), styles.CELL)
            sheet.put(row, 3, likelihood.decimal(), styles.DECIMAL)
            row += 1
    return row


def _omission(which: str, term: Words) -> str:
    return f"{which} of the {len(term.words):,} words. Classify and Batch use them all."


def write_factors(view: View, row: int, term: Words) -> tuple[int, list[FactorRow]]:
    """Write a small dictionary as a vector. Return the next free row, and the text's factors."""
    if not _is_vector(view, term):
        return row, _summed_rows(view, term)
    sheet, document = view.sheet, view.answer.row.documents[term.name]
    sheet.heading(row, f"Likelihood of the words of {term.name}")
    sheet.put(row + 1, 0, view.target, styles.CORNER)
    sheet.put(row + 2, 0, "In the text", styles.KEY_LABEL)
    for at, label in enumerate(view.shown, row + 3):
        sheet.put(at, 0, view.parameters.class_and_size(label), styles.KEY_LABEL)

    lines = []
    ordered = dict.fromkeys([*(view.handout.dictionary if view.handout else ()), *term.words])
    for column, index in enumerate(map(term.words.index, ordered), 1):
        id, spelt = constant(view.parameters.blocks[term.name].ids[index]), term.words[index]
        word = Formula(sheet.put(row + 1, column, spelt, styles.HEADER), spelt)
        count = document.uses(id)
        uses = Formula(sheet.put(row + 2, column, count, styles.KEY_CELL), count.result)
        likelihoods = view.likelihoods(term, id)
        for at, p in enumerate(map(Likelihood.worked, likelihoods), row + 3):
            absent = joined("1 − {}", p) if term.rule == "bernoulli" else DASHED
            cell = choose(uses > 0, p, absent)
            sheet.put(at, column, view.if_used(term, cell), styles.CELL)
        sheet.sizes.widen(column, 15)
        factors = [_factor(view, term, each.decimal(), uses) for each in likelihoods]
        lines.append(FactorRow(_word_label(view, term, word, uses), factors))
    return row + len(view.shown) + 4, lines


def write_word_lists(view: View, row: int) -> None:
    """List each text's words. Only the last list is long, so that no blank rows lie above one."""
    texts = view.parameters.text_columns.values()
    columns = [terms for terms in texts if not _is_vector(view, terms[0])]
    columns.sort(key=lambda terms: terms[0].n.sum())
    for terms in columns:
        size = _LISTED if terms is columns[-1] else _LISTED_ABOVE_ANOTHER
        _write_list(view, row, [view.answer.row.documents[term.name] for term in terms], size)
        row += size + 4


def _is_vector(view: View, term: Words) -> bool:
    """Whether each word can be a factor of its own."""
    plain = term.rule not in ("damped", "complement") and not view.parameters.powered
    alone = len(view.parameters.text_columns[term.column]) == 1 and not term.letters
    return plain and alone and 0 < len(term.words) <= _SMALL_DICTIONARY


def _word_label(view: View, term: Words, word: Formula, uses: Formula) -> Formula:
    p = joined("P({} | {})", word, view.target)
    absent = joined("{}: not in the text", word)
    if term.rule == "bernoulli":
        absent = joined("1 − {}", p)
    once = choose(uses.equals(1), p, absent)
    return view.label(term, choose(uses > 1, joined("{} ^ {}", p, uses), once))


def _factor(view: View, term: Words, p: Formula, uses: Formula) -> Formula:
    absent = Formula(f"1-{p}", 1 - p.number) if term.rule == "bernoulli" else DASHED
    if term.rule == "multinomial":
        stored = uses.whole * math.log(p.number) if p.number else -math.inf
        log = view.working.step("log of a word's factor", log_cell(f"{uses}*LN({p})", stored))
        p = from_log(log, f"({p})^{uses}")
    return view.if_used(term, choose(uses > 0, p, absent))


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
        pattern = "P({} | {})" if term.name != term.column else "P(the words of {} | {})"
        if is_complement(term):
            pattern = "1 / " + pattern.replace("| ", "| another ")
        root = " ^ (1 / √number known)" * (term.rule == "damped")
        return [FactorRow(labelled(pattern + root), factors, likelihoods, term)]
    rows = []
    for pattern, part in (
        ("P(the words of {} | {})", document.present_log),
        ("P(no other word in {} | {})", document.absent_log),
    ):
        logs = (log_cell(log.text, log.number) for log in map(part, view.shown))
        factors = [
            view.if_used(term, from_log(view.working.step("log on display", log))) for log in logs
        ]
        rows.append(FactorRow(labelled(pattern), factors))
    return rows


def _write_list(view: View, row: int, documents: Sequence[Document], size: int) -> None:
    """Write a row for each of the first few known words and word pairs of a text."""
    sheet, grams = view.sheet, documents[0].split.grams
    tables = [each for each in documents if not each.term.letters]
    letters = next((each for each in documents if each.term.letters), None)
    count, positions = _listed_grams(view, documents, size)
    summary = joined("Known words: {}.", count)
    if letters:
        summary = constant("'Its letters' multiplies the factors of the word's runs of letters.")
    else:
        skipped = tables[0].uses(constant(State.UNSEEN))
        summary = joined("{} Skipped as not in the vocabulary: {}.", summary, skipped)
    more = joined(f"{{}} The first {size} are listed, and all of them count.", summary)
    sheet.heading(row, f"The words of {documents[0].term.column}")
    sheet.note(row + 1, choose(count > size, more, summary))

    names = [view.parameters.class_name(label) for label in view.shown]
    given = _given(documents[0].term)
    counted = bool(tables) and (not letters or letters.term.repeats)
    with_fractions = not letters and len(names) <= _SIDE_BY_SIDE
    headings = [joined(f"P(word | {given}{{}})", name) for name in names if tables]
    headings += [constant("Times counted")] * counted
    headings += names * with_fractions
    headings += [joined("Its letters: {}", name) for name in names if letters]
    sheet.put(row + 2, 0, "Word", styles.CORNER)
    view.make_room_for_any_class(row + 2, range(1, len(headings) + 1), "P(word | {})")
    for column, heading in enumerate(headings, 1):
        sheet.write(row + 2, column, heading, styles.HEADER)
        sheet.sizes.widen(column, 16)
    for at, position in enumerate(positions, row + 3):
        # A gram is in one of the tables at most: that of the words, or that of the word pairs.
        cells = [DASHED] * (len(headings) - len(names) * bool(letters))
        for document in tables:
            id = view.working.step("id of a listed word", _id_at(document, position))
            each = view.likelihoods(document.term, id)
            figures = [*(p.decimal() for p in each), document.uses(id), *(p.worked() for p in each)]
            cells = [choose(id > 0, *two) for two in zip(figures, cells, strict=False)]
        cells += [_letters_of(letters, position, label) for label in view.shown if letters]
        for column, cell in enumerate([grams.at(position), *cells]):
            style = styles.CELL if counted and column == len(names) + 1 else view.decimal
            listed = choose(position > 0, cell)
            sheet.put(at, column, listed, replace(style if column else styles.LABEL, bottom=0))


def _id_at(document: Document, position: Formula) -> Formula:
    """The id of the word or word pair at a position, or 0 if this term does not count those."""
    own = document.split.grams_of(document.term)
    id = document.ids.at(Formula(f"{position}-{own.start}", position.whole - own.start))
    within = Formula(f"AND({position > own.start},{position <= own.stop})", position.index in own)
    return choose(within, id, ZERO)


def _letters_of(letters: Document, position: Formula, label: ClassNumber) -> Formula:
    """The product of the factors of the known runs in the word at a position."""
    split, numbers = letters.split, letters.split.stored_word_numbers
    own = f"({letters.known}*({split.word_numbers(letters.ids.positions)}={position}))"
    factors = letters.stored_factors(label)[: len(numbers)][np.equal(numbers, position.whole)]
    product = f"IFERROR(EXP({masked_log(letters.factors(label), own)}),0)"
    return choose(position <= split.room, Formula(product, float(factors.prod())), DASHED)


def _listed_grams(view: View, documents: Sequence[Document], size: int) -> tuple[Formula, Span]:
    """How many different known words and word pairs a text has, and the first few's positions.

    Where there are letters, every word is known by those. A position past the last is 0.
    """
    split, name = documents[0].split, documents[0].term.column
    grams, is_new = split.grams, [ZERO] * split.grams.size
    for document in sorted(documents, key=lambda each: each.term.letters):
        cells, known = (grams, '<>""') if document.term.letters else (document.ids, ">0")
        stored = [each if isinstance(each, str) else max(0, each) for each in cells.results]
        for i, at in enumerate(split.grams_of(document.term)):
            text = f"IF({cells[i]}{known},IFERROR(1*(MATCH({cells[i]},{cells},0)={i + 1}),1),0)"
            is_new[at] = Formula(text, int(bool(stored[i]) and stored.index(stored[i]) == i))
    so_far, count = view.working.take(f"{name}: known so far", len(is_new)), ZERO
    for at, new in enumerate(is_new):
        count = so_far.put(at, Formula(f"{count}+{new}", count.whole + new.whole))
    found = [at for at, new in enumerate(is_new, 1) if new.whole] + [0] * size
    listed = [Formula(f"IFERROR(MATCH({n + 1},{so_far},0),0)", found[n]) for n in range(size)]
    return count, view.working.steps(f"{name}: listed", listed)
