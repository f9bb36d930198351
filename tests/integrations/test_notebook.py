import numpy as np
import pandas as pd

import nbsql
from nbsql.lectures import LECTURES


def test_counts_show_as_the_slides_fractions():
    assert "<th>Sunny</th><td>2/9 = 0.222</td><td>3/5 = 0.6</td>" in html_of("weather")
    assert "(0+1)/(5+3) = 0.125" in html_of("laplace")
    assert "<th>awesome</th><td>(3+1)/(4+2) = 0.667</td>" in html_of("tweets")


def test_numbers_show_their_curves_and_ignored_columns_their_reason():
    assert "<th>mean</th><td>73</td><td>74.6</td>" in html_of("numeric-weather")
    assert "<td>it numbers the rows</td>" in html_of("tax")


def test_users_text_is_never_markup():
    rows = pd.DataFrame({"<i>x": ["<b>", "<u>"], "<s> id": [1, 2], "<q>": ["<a>", "<script>"]})
    html = nbsql.train(rows, "<q>")._repr_html_()
    for tag in ("i", "b", "u", "s", "q", "a", "script"):
        assert f"<{tag}>" not in html
        assert f"&lt;{tag}&gt;" in html


def test_a_large_model_shows_a_part_and_says_what_is_left():
    values = np.char.add("v" * 500, (np.arange(400) % 100).astype(str))
    rows = pd.DataFrame({"y": np.arange(400) % 40} | {f"x{i}": values for i in range(25)})
    html = nbsql.train(rows, "y")._repr_html_()
    assert len(html) < 120_000
    for rest in ("32 more classes", "5 more features", "88 more values"):
        assert rest in html


def html_of(lecture):
    return LECTURES[lecture].train()._repr_html_()
