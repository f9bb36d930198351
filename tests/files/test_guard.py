import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

import nbsql
from nbsql.errors import FileError, NbsqlError
from nbsql.files.guard import (
    MODEL,
    PREDICTIONS,
    RESULT,
    WORKBOOK,
    ChangedMeanwhile,
    check_table,
    check_target,
    guarded,
    replacing,
)
from nbsql.files.writing import write_sql, write_table

ROWS = pd.DataFrame({"k": ["u", "u", "u", "v"], "y": ["a", "a", "a", "b"]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return nbsql.train(ROWS, "y")


def assert_kept(name, write, message):
    before = Path(name).read_bytes()
    with pytest.raises(FileError, match=message):
        write(name)
    assert Path(name).read_bytes() == before


def write_book(name):
    with guarded(name, WORKBOOK) as draft:
        openpyxl.Workbook().save(draft)


def test_a_model_replaces_only_a_model(model):
    model.save("m.parquet")
    model.save("m.parquet")
    ROWS.assign(squares=1, section=2).to_parquet("data.parquet")
    Path("cut.parquet").write_bytes(Path("data.parquet").read_bytes()[:-9])
    for name in ("data.parquet", "cut.parquet"):
        assert_kept(name, model.save, "not a model")


@pytest.mark.parametrize("suffix", PREDICTIONS.suffixes)
def test_predictions_replace_only_predictions(model, suffix):
    for _ in range(2):
        model.predict_to(ROWS, f"out{suffix}")
    annotated = model.predict(ROWS).assign(called="yes")
    writers = {".parquet": "to_parquet", ".xlsx": "to_excel"}
    for name, frame in {f"data{suffix}": ROWS, f"noted{suffix}": annotated}.items():
        getattr(frame, writers.get(suffix, "to_csv"))(name)
        assert_kept(name, lambda name: model.predict_to(ROWS, name), "table of predictions")


def test_one_product_does_not_replace_another(model):
    model.save("m.parquet")
    write_book("book.xlsx")
    for name in ("m.parquet", "book.xlsx"):
        assert_kept(name, lambda name: model.predict_to(ROWS, name), "table of predictions")


@pytest.mark.parametrize(
    "change", [lambda book: book.create_sheet("Mine"), lambda book: book.active.append([1])]
)
def test_a_workbook_that_the_user_changed_is_theirs(change):
    write_book("book.xlsx")
    write_book("book.xlsx")
    change(book := openpyxl.load_workbook("book.xlsx"))
    book.save("book.xlsx")
    assert_kept("book.xlsx", write_book, "saved since")


def test_a_mark_that_outlives_a_change_does_not_count():
    write_book("book.xlsx")
    with zipfile.ZipFile("book.xlsx", "a") as book:
        book.writestr("xl/worksheets/sheet9.xml", "<worksheet/>")
    assert_kept("book.xlsx", write_book, "saved since")


def test_a_workbook_with_a_password_is_kept():
    Path("book.xlsx").write_bytes(b"\xd0\xcf\x11\xe0 locked")
    assert_kept("book.xlsx", write_book, "did not write")


@pytest.mark.parametrize("owner", ["~$book.xlsx", ".~lock.book.xlsx#"])
def test_an_open_workbook_must_be_closed(owner):
    write_book("book.xlsx")
    Path(owner).touch()
    assert_kept("book.xlsx", write_book, "close it first")


def test_a_rename_that_windows_denies_asks_to_close_the_file(monkeypatch, tmp_path):
    def deny(*_):
        raise PermissionError(13, "Access is denied")

    write_book("book.xlsx")
    monkeypatch.setattr(Path, "replace", deny)
    assert_kept("book.xlsx", write_book, "close it first")
    assert [path.name for path in tmp_path.iterdir()] == ["book.xlsx"]


@pytest.mark.parametrize(
    "source", ["'it''s.parquet'", "read_parquet(['*.parquet'])", "inner_view", "rows_of()"]
)
def test_the_file_behind_a_view_or_relation_is_an_input(model, con, source):
    model.predict_to(ROWS, name := "it's.parquet")
    con.execute(f"""CREATE VIEW inner_view AS FROM 'it''s.parquet';
        CREATE MACRO rows_of() AS TABLE FROM main.inner_view;
        CREATE VIEW v AS SELECT k FROM {source}""").complete()
    assert_kept(name, lambda name: model.predict_to("v", name, con=con), "also an input")
    assert_kept(name, lambda name: model.predict_to(con.view("v"), name), "also an input")
    for _ in range(2):
        model.predict_to("v", "out.csv", con=con)


def test_an_input_is_known_under_another_name(saved, tmp_path):
    path = saved("a,predicted,p_a,p_b\n")
    (link := tmp_path / "link.csv").hardlink_to(path)
    check_target(link, PREDICTIONS, "-", None, "other.csv")
    with pytest.raises(FileError, match="also an input"):
        check_target(link, PREDICTIONS, "-", str(path))


def test_a_missing_folder_is_named():
    with pytest.raises(FileError, match=r"no folder .*absent"):
        check_target("absent/a.csv", PREDICTIONS)


@pytest.mark.parametrize("name", ["m", "main.m", "memory.m", "memory.main.M"])
def test_a_temp_model_does_not_answer_for_a_table(model, con, name):
    model.save("old", con=con)
    model.save("old", con=con)
    con.execute("CREATE TABLE m AS SELECT 7 AS a; CREATE TEMP TABLE m AS FROM old").complete()
    with pytest.raises(NbsqlError, match="not a model"):
        model.save(name, con=con)
    assert con.sql("FROM memory.main.m").fetchall() == [(7,)]


def test_the_table_behind_a_view_is_an_input():
    con = duckdb.connect()
    con.execute("""CREATE TABLE scored AS SELECT 1 AS k, 1 AS predicted, 1 AS p_0, 0 AS p_1;
        CREATE VIEW v AS SELECT k FROM scored""").complete()
    assert check_table(con, "scored", PREDICTIONS) == '"memory"."main"."scored"'
    with pytest.raises(NbsqlError, match="also an input"):
        check_table(con, "scored", PREDICTIONS, con.view("v"))


def test_a_file_that_changed_meanwhile_is_kept(model):
    def overtaken():
        with guarded("m.parquet", MODEL) as draft:
            draft.write_text("late")
            model.save("m.parquet")

    with pytest.raises(ChangedMeanwhile):
        overtaken()
    assert nbsql.load("m.parquet").stored.rows == model.stored.rows


def test_an_interrupted_write_leaves_nothing(tmp_path):
    def interrupt():
        with replacing(tmp_path / "out.csv") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Links and modes are POSIX's")
def test_a_replaced_file_keeps_its_permissions_and_its_link(saved, tmp_path):
    (path := saved("old")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )


@pytest.mark.parametrize("name", ["m.parquet", "out.csv", "out.parquet", "out.xlsx", "book.xlsx"])
def test_a_full_disk_leaves_no_file(model, tmp_path, monkeypatch, name):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    writers = {"m.parquet": model.save, "book.xlsx": model.to_excel}
    write = writers.get(name, lambda name: model.predict_to(pd.concat([ROWS] * 99), name))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, before[1]))
    try:
        with pytest.raises(NbsqlError, match=r"^Cannot write [^{]*File too large"):
            write(name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("own", ["reason_for_override", "confidence_note"])
def test_predictions_with_a_column_of_the_users_are_theirs(own):
    Path("out.csv").write_text(f"a,predicted,p_no,p_yes,{own}\nx,no,0.75,0.25,mine\n")
    with pytest.raises(FileError, match="is not a table of predictions"):
        check_target("out.csv", PREDICTIONS)


def test_a_name_that_is_too_long_is_refused(model):
    with pytest.raises(FileError, match="Cannot write"):
        model.predict_to(ROWS, "x" * 5000 + ".csv")


@pytest.mark.parametrize("name", ["new", "s.new", "memory.new", "memory.s.new"])
def test_a_new_table_leaves_the_callers_transaction_alive(model, name):
    con = nbsql.connect()
    con.execute("BEGIN; CREATE SCHEMA s; CREATE TABLE s.t AS FROM ROWS; CREATE TABLE mine (a INT)")
    for rows in "s.t", duckdb.connect().from_df(ROWS):
        nbsql.train(rows, "y", con=con).save(name, con=con)
    con.commit()
    assert con.sql("FROM mine").fetchall() == []
    assert nbsql.load(name, con=con).priors.equals(model.priors)


def test_a_script_replaces_only_an_unedited_one():
    write_sql("SELECT 'é';", "model.sql")
    write_sql("SELECT 'ü';", "model.sql")
    script = Path("model.sql").read_text("utf-8")
    assert duckdb.sql(script).fetchall() == [("ü",)]
    for edited in (script.replace("ü", "u"), script + "SELECT 2;", "SELECT 1;"):
        Path("model.sql").write_text(edited, "utf-8")
        assert_kept("model.sql", lambda name: write_sql("SELECT 3;", name), "did not write")


def test_a_querys_result_replaces_no_table(plain):
    def write(name):
        write_table(plain, "SELECT 1 AS a", name, product=RESULT)

    write("out.csv")
    assert_kept("out.csv", write, "it exists")


@pytest.mark.parametrize("more", ["", ",predicted_2,confidence_2", ",p_a,reason_1"])
def test_predictions_with_alternatives_are_predictions(more):
    Path("out.csv").write_text(f"a,predicted,confidence{more}\n")
    with guarded("out.csv", PREDICTIONS) as draft:
        draft.write_text("new")
    assert Path("out.csv").read_text() == "new"


def test_a_file_on_standard_input_is_an_input():
    Path("out.csv").write_text("a,predicted,p_a,p_b\n")
    script = "from nbsql.files.guard import *; check_target('out.csv', PREDICTIONS, '-')"
    with Path("out.csv").open() as file:
        done = subprocess.run([sys.executable, "-c", script], stdin=file, capture_output=True)
    assert b"also an input" in done.stderr
