"""Rebuild every lecture example's workbook: `python workbooks/build.py`."""

from pathlib import Path

from nbsql.lectures import LECTURES

if __name__ == "__main__":
    for name, lecture in LECTURES.items():
        path = Path(__file__).with_name(f"{name}.xlsx")
        path.unlink(missing_ok=True)
        lecture.to_excel(path)
        print(path)
