"""A model finds its columns where training found them."""

import pytest

import nbsql

MARKS = ["Good", "Fair", "Poor"]
GRID = "Guest,Rate the hotel,,,Returns\n,Room,Food,Staff,Response\n" + "".join(
    f"{410 + 3 * n},{MARKS[n % 2]},{MARKS[n % 3]},{MARKS[n // 9]},{['Yes', 'No'][n % 2]}\n"
    for n in range(24)
)
QUESTIONS = "Sent,Q1,Q2\nTime sent,How many bikes have you?,Do you race?\n{sent},{QID1},{QID2}\n"
ANSWERS = [f"2024-05-{10 + n} 08:00,{2 + n % 7},{['yes', 'no'][n % 2]}\n" for n in range(12)]


def test_a_subheading_that_names_most_columns_is_not_the_header(saved):
    model = nbsql.train(path := saved(GRID), "Returns")
    expected = model.predict(path, read=nbsql.ReadOptions(header_row=1))
    assert list(expected.predicted) == ["Yes", "No"] * 12
    assert model.predict(path).equals(expected)
    assert model.predict(path, partial=True).equals(expected)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_few_new_answers_are_told_from_the_questions_above_them(saved, rows):
    model = nbsql.train(saved(QUESTIONS + "".join(ANSWERS)), "Q2")
    scored = model.predict(saved(QUESTIONS + "".join(ANSWERS[:rows]), "new.csv"))
    assert list(scored.Q1) == [2, 3, 4][:rows]


def test_one_new_row_of_a_grid_is_scored(saved):
    model = nbsql.train(saved(GRID), "Returns")
    new = saved("".join(GRID.splitlines(keepends=True)[:3]), "new.csv")
    assert list(model.predict(new).predicted) == ["Yes"]


def test_a_row_of_known_words_above_numbers_is_data(saved):
    model = nbsql.train(saved("deck,row,y\n" + "A,B,u\n1,2,v\nC,D,v\n" * 4), "y")
    scored = model.predict(saved("deck,row\nA,B\n1,2\n1,2\n", "new.csv"))
    assert list(scored.predicted) == ["u", "v", "v"]


def test_group_names_above_the_header_are_not_completed_by_it(read):
    columns = read(
        "Place,,Result\ncity,size,won\nOslo,1,yes\nRome,2,no\n", roles={"size": "target"}
    )
    assert list(columns) == ["city", "size", "won"]


def test_the_sheet_with_most_of_the_models_columns_is_read(saved):
    rows = [["city", "plan", "y"], ["Oslo", "gold", "a"], ["Rome", "basic", "b"]]
    path = saved({"Cities": [["city", "country"], ["Oslo", "Norway"]], "Rows": rows})
    assert list(nbsql.train(path, "y").predict(path).predicted) == ["a", "b"]


@pytest.mark.parametrize("repeats", [4, 6000])
def test_excluding_a_doubled_name_leaves_out_every_copy(saved, repeats):
    path = saved("size,team,size,y\n" + "1,p,1,a\n2,q,2,b\n3,p,3,a\n4,q,4,b\n" * repeats)
    model = nbsql.train(path, "y", exclude=["size"])
    assert list(model.features.query("kind != 'ignored'").feature) == ["team"]
    assert list(model.predict(path).predicted[:2]) == ["a", "b"]


@pytest.mark.parametrize("roles", [None, {"sky": "target"}], ids=["no target", "target"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "   "])
@pytest.mark.parametrize(
    "remarks",
    [
        "".join(f"# reading {n} of the sky, by hand\n" for n in range(40)),
        "# day, level, sky\n# checked; twice; daily\n#\n",
    ],
    ids=["many", "as wide as the table"],
)
def test_comments_above_a_table_are_skipped(read, remarks, delimiter, roles):
    table = "day|level|sky\n1|3.5|wet\n2|4.25|dry\n3|5.5|wet\n".replace("|", delimiter)
    expected = {"day": [1, 2, 3], "level": [3.5, 4.25, 5.5], "sky": ["wet", "dry", "wet"]}
    assert read(remarks + table, roles=roles) == expected


@pytest.mark.parametrize("remark", ["Account,12,Main St,Leeds,UK\n", "Opening balance,5\n"])
def test_a_remark_of_another_width_is_not_the_header(read, remark):
    columns = read(remark + "payee,amount,side\n" + "rent,5,D\npay,7,C\n" * 2)
    assert list(columns) == ["payee", "amount", "side"]


def test_a_header_may_start_with_a_hash(read):
    assert list(read("#,name,y\n1,Ann,a\n2,Bo,b\n")) == ["#", "name", "y"]


def test_comments_above_rows_with_no_header_are_skipped(read):
    assert read("# made up, by hand\n1,2,a\n3,4,b\n", header_row=0)["column0"] == [1, 3]


def test_an_order_number_starts_no_comment(read):
    assert read("order,y\n#1042,a\n#1043,b\n#1044,a\n")["y"] == ["a", "b", "a"]
