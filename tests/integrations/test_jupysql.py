import nbformat
import pytest

import nbsql
from nbsql.integrations import jupysql


def shown(cells, kind):
    outputs = (output for cell in cells for output in cell.get("outputs", ()))
    return [output.data[kind] for output in outputs if kind in output.get("data", ())]


def test_the_example_notebook_trains_predicts_and_plots(run_cells, repository):
    cells = run_cells(nbformat.read(repository / "examples" / "weather.ipynb", as_version=4))
    html = "".join(shown(cells, "text/html"))
    assert "<td>0.208</td>" in html
    assert "<th>sunny</th><td>3/5 = 0.6</td><td>2/9 = 0.222</td>" in html
    assert len(shown(cells, "image/png")) == 1


def test_a_failed_or_long_cell_blocks_nothing_and_pythons_writes_last(run_cells, tmp_path):
    run_cells(
        [
            "import contextlib, nbsql\nfrom nbsql.integrations import jupysql",
            "con = jupysql.connect('shop.duckdb')",
            "%sql CREATE TABLE weather AS FROM 'weather.csv'",
            "with contextlib.suppress(Exception):\n    %sql SELECT error('on purpose')",
            "%sql SELECT nb_tokens('a long result, half read') FROM range(100000)",
            "nbsql.train('weather', 'play', con=con).save('model', con=con)",
        ]
    )
    with nbsql.connect(tmp_path / "shop.duckdb") as con:
        assert nbsql.load("model", con=con).priors.n.sum() == 14


def test_outside_a_notebook_the_message_gives_the_way():
    with pytest.raises(nbsql.NbsqlError, match=r"use nbsql\.connect"):
        jupysql.connect()
