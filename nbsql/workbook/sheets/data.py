"""What only a lecture's workbook has: its training rows, and where its slides differ."""

from nbsql.lectures import Lecture
from nbsql.workbook import styles
from nbsql.workbook.grid import Sheet


def write_data(sheet: Sheet, lecture: Lecture) -> None:
    row = sheet.open_with(
        "Data", "The rows that the model was trained on. Editing them does not retrain it."
    )
    table = lecture.rows()
    sheet.put_row(row, 0, table.columns, styles.HEADER)
    for at, cells in enumerate(table.to_dict("split")["data"], row + 1):
        shown = (str(cell).upper() if isinstance(cell, bool) else cell for cell in cells)
        sheet.put_row(at, 0, shown, styles.TEXT)


def write_lecture_notes(sheet: Sheet, row: int, lecture: Lecture) -> int:
    """The steps to try, and each figure that a slide prints differently."""
    if len(lecture.steps) > 1:
        sheet.heading(row, "Steps to try")
        for number, step in enumerate(lecture.steps, 1):
            evidence = ", ".join(f'"{value}"' for value in step.evidence.values())
            sheet.note(
                row + number, f"{number}. {evidence} at alpha {step.alpha:g}. {step.caption}"
            )
        row += len(lecture.steps) + 2
    if lecture.notes:
        sheet.heading(row, "Where the slide differs")
        for at, note in enumerate(lecture.notes, row + 1):
            sheet.note(at, f"Slide: {note.slide}. Exact: {note.exact}. {note.why}")
        row += len(lecture.notes) + 2
    return row
