"""The About sheet: what was trained on, with which settings, and what became of each column."""

from collections.abc import Mapping

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Words
from nbsql.version import __version__
from nbsql.workbook import limits, styles
from nbsql.workbook.arranging import is_constant
from nbsql.workbook.grid import Sheet, Value
from nbsql.workbook.live.calculation import has_costs
from nbsql.workbook.live.tallies import Tally


def write_about(sheet: Sheet, tables: DerivedTables, tallies: Mapping[str, Tally]) -> None:
    row = sheet.open_with(
        "About",
        "The model as it was exported. The formulas' longer steps are on the hidden sheets Tallies "
        "and Working. Cells that are not inputs are protected against slips, with no password.",
    )
    for name, value in _facts(tables).items():
        sheet.put(row, 0, name, styles.KEY_LABEL)
        sheet.put(row, 1, value, styles.TEXT)
        row += 1

    sheet.heading(row + 1, "Columns")
    sheet.put_header(row + 2, ("Column", "Role", "Rows with a value", "Missing", "Note"))
    constants = {term.name for term in tables.terms if is_constant(term)}
    for at, role in enumerate(tables.roles, row + 3):
        notes = [role.note] if role.note else []
        if role.feature in constants:
            notes.append("one value only, so not an input")
        if (tally := tallies.get(role.feature)) and not tally.complete:
            notes.append(f"this workbook keeps {len(tally.ids):,} of {len(tally.term.n):,}")
        sheet.put(at, 0, role.feature, styles.LABEL)
        sheet.put_row(at, 1, (role.kind, role.n, role.missing), styles.CELL)
        sheet.put(at, 4, "; ".join(notes), styles.LABEL)
        sheet.sizes.widen(4, 60)
    if any(isinstance(term, Words) for term in tables.terms):
        sheet.note(
            row + len(tables.roles) + 4,
            f"Formulas score a text of up to {limits.CLASSIFY_WORDS} words on Classify. They "
            "cannot split Chinese, Japanese or text with combining accents. Past those limits a "
            "row says so and shows no posterior.",
        )


def _facts(tables: DerivedTables) -> dict[str, Value]:
    settings, classes = tables.settings, tables.classes
    facts: dict[str, Value] = {
        "Target": settings.target,
        "Classes": len(classes.labels),
        "Rows used": "none: its figures were given" if tables.given else classes.n.sum(),
        "Rows skipped (no class)": None if tables.given else classes.skipped,
        "Weight": settings.weight,
        "Alpha": settings.alpha,
        "Priors": "given" if classes.priors_given else "from the rows",
        "Case sensitive": "yes" if settings.case_sensitive else "no",
        "Costs": "see Costs" if has_costs(tables) else None,
        "Threshold": classes.threshold,
        "Minimum confidence": settings.min_confidence or None,
    }
    if any(isinstance(term, Words) for term in tables.terms):
        facts |= {
            "Text rule": settings.text_model,
            "N-grams": settings.ngrams,
            "Minimum count": settings.min_count,
            "Vocabulary": "from the texts" if settings.vocabulary is None else "given",
        }
    facts["nbsql version"] = __version__
    return {name: value for name, value in facts.items() if value is not None}
