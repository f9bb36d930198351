import pytest

from nbsql.errors import FileError
from nbsql.files import limits

HEADER = "region,amount,churn\n"
NORTH, SOUTH = "N,10,1\nN,12,1\nN,30,0\nN,33,0\n", "S,11,1\nS,29,0\nS,31,0\nS,35,0\n"
AMOUNTS = [10, 12, 30, 33, 11, 29, 31, 35]
TOTALS = {
    "subtotals": f"{NORTH}Subtotal,85,2\n{SOUTH}Subtotal,106,1\n",
    "totals": f"{NORTH}Total,85,2\n{SOUTH}Total,106,1\n",
    "as Excel adds them": f"{NORTH}N Total,85,2\n{SOUTH}S Total,106,1\nGrand Total,191,3\n",
    "above their rows": f"Total N,85,2\n{NORTH}Total S,106,1\n{SOUTH}",
    "averages": f"{NORTH}Average,21.25,0.5\n{SOUTH}Average,26.5,0.25\n",
    "rounded average": f"{NORTH}{SOUTH}Total,191,3\nMean,23.9,0.38\n",
    "extremes": f"{NORTH}{SOUTH}Min,10,0\nMax,35,1\n",
    "no label": f"{NORTH},85,\n{SOUTH},106,\n",
    "in any words": f"{NORTH}{SOUTH}All,191,3\n",
    "starred": f"{NORTH}** TOTAL **,85,2\n{SOUTH}",
    "dressed": f'{NORTH}Summe:,"$85.00",2\n{SOUTH}',
    "notes": f"{NORTH}{SOUTH}Source: the ledger,,\n* made up,,\n",
    "header again": f"{NORTH}{HEADER}{SOUTH}",
}


@pytest.fixture(params=["in memory", "in a file"])
def either_way(request, monkeypatch):
    if request.param == "in a file":
        monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 0)
        monkeypatch.setattr("nbsql.files.delimited._BLOCK", 64)


def as_sheet(text):
    def cell(text):
        return float(text) if text.replace(".", "").isdigit() else text or None

    return [list(map(cell, line.split(","))) for line in text.splitlines()]


@pytest.mark.parametrize("form", TOTALS)
def test_rows_that_are_not_data_are_refused_or_skipped(read, either_way, form):
    with pytest.raises(FileError, match=r"line \d+: .* looks like .*--stray-rows keep"):
        read(HEADER + TOTALS[form])
    assert read(HEADER + TOTALS[form], stray_rows="skip")["amount"] == AMOUNTS
    assert "Left out" in read.table.notes[0]


@pytest.mark.parametrize("form", ["subtotals", "averages", "no label", "header again"])
def test_they_are_found_on_a_sheet_too(read, form):
    rows = as_sheet(HEADER + TOTALS[form])
    with pytest.raises(FileError, match=r"cell [AB]6"):
        read(rows)
    assert read(rows, stray_rows="skip")["amount"] == AMOUNTS


def test_they_can_be_kept(read):
    assert len(read(HEADER + TOTALS["subtotals"], stray_rows="keep")["amount"]) == 10


def test_the_last_rows_are_offered_as_a_footer(read):
    with pytest.raises(FileError, match=r"line 10: 'Source: the ledger'.*note.*--footer 2"):
        read(HEADER + TOTALS["notes"])


def test_a_total_with_no_sum_is_known_by_its_gaps(read):
    rows = "id,city,plan,fee,left\n" + "1,Oslo,a,5,yes\n2,Rome,b,6,no\n" * 3
    for row in ("Total,,,99,\n", ",Average,,7,\n"):
        with pytest.raises(FileError, match=r"line 8.*totals row"):
            read(rows + row + "3,Oslo,a,5,no\n")


@pytest.mark.parametrize(
    "rows",
    [
        "Good,5,a\nPoor,1,b\nAverage,3,a\nGood,4,a\nAverage,3,b\nAverage,2,\n",
        "Good,5,a\nPoor,1,b\nGood,3,b\nAverage,4,a\n",
        "Total,900,a\nPartial,20,b\nPartial,30,b\nTotal,50,a\nTotal,700,b\n",
        "Colgate Total,3,a\nAquafresh,1,b\nAquafresh,2,a\nColgate Total,4,b\n",
        "What is the total?,1,\nWho,2,a\nWhen,4,b\nThe sum of all,9,\nWhy,4,a\nHow,3,b\n",
        "x,1,a\ny,2,b\nx,1,a\ny,3,b\nz,,\n",
    ],
)
def test_a_category_that_sounds_like_a_total_is_data(read, rows):
    assert len(read("kind,n,y\n" + rows)["n"]) == rows.count("\n")


def test_places_count_the_rows_that_were_skipped(read, either_way):
    with pytest.raises(FileError, match="line 12: 'tbc'"):
        read(HEADER + TOTALS["subtotals"] + "W,tbc,1\n", stray_rows="skip")


def test_ticks_that_spell_their_heading_are_no_header(read):
    rows = "Email,Post,y\n,Post,a\nEmail,Post,b\nEmail,,a\nEmail,Post,a\n"
    assert read(rows)["y"] == list("abaa")
    assert len(read(rows.replace(",y", "").replace(",a", "").replace(",b", ""))["Post"]) == 4


ANSWERS = "".join(
    f"{900 + 7 * i},{'Yes' if i % 3 else 'No'},{i % 5 + 2},{'ab'[i % 2]}\n" for i in range(12)
)


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize(
    "extra",
    [
        ",Response,Open-Ended Response,Response\n",
        ",Response,,Response\n",
        ",,h,\n",
        ",,-,\n",
        "-,-,(hours),-\n",
        "Response ID,Do you smoke?,How long do you sleep?,Group\n{id},{QID1},{QID2},{QID3}\n",
    ],
)
def test_more_header_rows_are_skipped(read, extra, sheet):
    names = "id,smokes,hours,y\n"
    clean = read(names + ANSWERS)
    assert read(as_sheet(names + extra + ANSWERS) if sheet else names + extra + ANSWERS) == clean
    assert "more header row" in read.table.notes[0]


def test_a_second_header_row_names_the_columns_that_the_first_does_not(read):
    assert list(read("id,Habits,,y\n,Smokes,Hours,Response\n" + ANSWERS)) == [
        "id",
        "Habits",
        "Hours",
        "y",
    ]


@pytest.mark.parametrize("first", [",Maybe,,a", "1,Maybe,,c", "NA,Maybe,?,"])
def test_a_first_row_with_gaps_and_rare_values_is_data(read, first):
    assert len(read(f"id,smokes,hours,y\n{first}\n{ANSWERS}")["y"]) == 13


@pytest.mark.parametrize("target", ["a", "b", "column3", "label"])
def test_data_is_not_taken_for_names(read, target):
    with pytest.raises(FileError, match=r"looks like data.*--header-row 0"):
        read(ANSWERS, roles={target: "target"})


@pytest.mark.parametrize("rows", [ANSWERS, as_sheet(ANSWERS)], ids=["csv", "sheet"])
def test_a_file_with_no_header(read, rows):
    columns = read(rows, header_row=0)
    assert list(columns) == ["column0", "column1", "column2", "column3"]
    assert columns["column0"] == list(range(900, 984, 7))


def test_texts_are_not_taken_for_names(read):
    rows = "".join(f"{'ham' if i % 3 else 'spam'}\tcall me on line {i}\n" for i in range(9))
    with pytest.raises(FileError, match="--header-row 0"):
        read(rows, roles={"spam": "target"})
    assert len(read("spam\ttext\n" + rows, roles={"spam": "target"})["text"]) == 9


@pytest.mark.parametrize("names", ["0,1,2,3", "2019,smokes,2020,y", "400,,450,y"])
def test_numbers_may_be_names(read, names):
    assert len(read(f"{names}\n{ANSWERS}", roles={names[-1]: "target"})[names[-1]]) == 12


@pytest.mark.parametrize("names", ["2021,smokes,2019,y", "1.1,1.10,1.2,y", "1/31/20,a,10/1/20,y"])
def test_a_target_that_its_column_does_not_hold_shows_the_header(read, names):
    assert len(read(f"{names}\n{ANSWERS}", roles={"y": "target"})["y"]) == 12


def test_numbers_that_rise_beside_a_class_are_data(read):
    with pytest.raises(FileError, match="looks like data"):
        read("1,2,3,a\n" + "4,2,1,a\n5,1,2,b\n" * 5)


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        (",Rome,vet,maybe", "31,Oslo,cook,yes\n45,Bern,smith,no\n"),
        ("none,none,none,rare", "p,r,t,yes\nq,s,u,no\n"),
        ("Why?,none,none,rare", "p,r,t,yes\nq,s,u,no\n"),
        ("-,-,-,-", "+,-,+,+\n-,+,-,-\n"),
    ],
)
def test_a_first_row_of_rare_categories_is_data(read, first, rest):
    assert len(read(f"a,b,c,y\n{first}\n{rest * 6}")["y"]) == 13


def test_questions_below_the_names_are_skipped_where_no_column_has_numbers(read):
    assert len(read("Q1,Q2\nYour pet?,Would you buy?\n" + "cat,yes\ndog,no\n" * 4)["Q2"]) == 8


def test_parts_that_several_questions_have_are_named_after_their_question(read):
    rows = "id,Shop,,Site,\n,Response,Other,Response,Other\n" + "7,a,x,c,x\n8,b,z,d,z\n" * 3
    assert list(read(rows)) == ["id", "Shop", "Shop: Other", "Site", "Site: Other"]


@pytest.mark.parametrize(
    "rows", ["Subtotal,61,a\nPartial,47,b\nTotal,52,a\n", "Subtotal,61,1\nSubtotal,47,0\nNo,5,1\n"]
)
def test_subtotal_may_be_a_category(read, rows):
    assert len(read("resection,age,y\n" + rows * 4)["y"]) == 12


def test_a_total_of_figures_that_were_rounded_is_found(read):
    with pytest.raises(FileError, match="line 5: 'Total costs'"):
        read("item,cost,y\nRent,412,1\nPay,1290,0\nFuel,333,1\nTotal costs,2036,2\nTax,80,0\n")


def test_a_title_above_rows_with_no_header_is_skipped(read):
    assert read("|sample of people who were made up\n25, Private, a\n38, State, b\n", header_row=0)[
        "column0"
    ] == [
        25,
        38,
    ]
    assert "row 2" in read.table.notes[0]


def test_max_is_a_name_too(read):
    assert read(f"{HEADER}{NORTH}Max,31,1\n{SOUTH}")["region"][4] == "Max"


def test_rows_of_types_and_flags_below_the_names_are_skipped(read):
    head = "amount,size,sold\ncontinuous,continuous,discrete\n,,class\n"
    table = read(head + "1,2,a\n3,4,b\n" * 3)
    assert table["sold"] == ["a", "b"] * 3


PLANS = "plan,region,left\n" + "gold,north,yes\nbasic,south,no\ngold,south,no\n" * 4


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize(
    "below",
    [
        "\nregion,count,share\nnorth,4,third\nsouth,8,rest\n",
        ",,\nCode,Meaning,\ngold,pays more,\nbasic,pays less,\n",
        '\n\nLegend,,\nCode,Meaning,\ngold,5" more,\n',
    ],
)
def test_a_second_table_is_refused_or_skipped(read, either_way, below, sheet):
    rows = as_sheet(PLANS + below) if sheet else PLANS + below
    with pytest.raises(FileError, match=r"a second table.*--footer 3"):
        read(rows)
    assert read(rows, footer=3) == read(rows, stray_rows="skip") == read(PLANS)


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize("times", [1, 30])
@pytest.mark.parametrize(
    "below",
    [
        "Code,Meaning,\ngold,pays more,\nbasic,pays less,\n",
        "Office,Manager,Staff\n" + "".join(f"O{n},M{n},{n}\n" for n in range(25)),
    ],
    ids=["legend", "list"],
)
def test_a_second_table_needs_no_empty_row_above_it(read, either_way, below, times, sheet):
    table = PLANS + "gold,,yes\nbasic,south,no\n" * 20 * times
    rows, footer = as_sheet(table + below) if sheet else table + below, below.count("\n")
    with pytest.raises(FileError, match=rf"a second table.*--footer {footer}"):
        read(rows)
    assert read(rows, footer=footer) == read(rows, stray_rows="skip") == read(table)


@pytest.mark.parametrize(
    "more",
    [
        "trial,east,lost\n",
        "trial,east,no\nfree,west,yes\n",
        "trial,east,lost\ngold,north,yes\nfree,west,moved\n",
    ],
)
def test_the_last_rows_may_bring_new_values(read, either_way, more):
    assert len(read(PLANS + more)["left"]) == 12 + more.count("\n")


def test_a_sorted_table_may_end_in_rare_values(read):
    rows = "plan,region\n" + "basic,north\nbasic,south\n" * 4 + "gold,north\ngold,south\n" * 4
    assert len(read(f"{rows}silver,east\ntrial,north\n")["plan"]) == 18


@pytest.mark.parametrize("more", ["trial,east,no\ngold,east,yes\n", "trial,east,lost\n" * 2])
def test_rows_with_new_values_may_follow_an_empty_row(read, either_way, more):
    assert len(read(f"{PLANS}\n{more}")["left"]) == 14


@pytest.mark.parametrize("sheet", [False, True])
def test_a_surveys_options_may_be_numbers(read, sheet):
    rows = "Rate us,,,Back?\n1,2,3,Response\n" + "1,,,no\n,2,,no\n,,3,yes\n" * 3
    found = read(as_sheet(rows) if sheet else rows, roles={"Back?": "target"})
    assert found["Back?"] == ["no", "no", "yes"] * 3
    assert found["3"] == ["(blank)", "(blank)", "3"] * 3


def test_a_short_first_text_is_not_taken_for_a_name(read):
    texts = "".join(f"ham\tsee you at {n} then\nspam\twin {n} prizes now\n" for n in range(5))
    with pytest.raises(FileError, match="looks like data"):
        read("ham\tOk then\n" + texts, roles={"ham": "target"})
    assert list(read("spam\tmessage\n" + texts, roles={"spam": "target"})) == ["spam", "message"]


PETS = "cat,flat,stays\ndog,farm,stays\ncat,farm,leaves\n" * 10


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize(
    ("rows", "line"),
    [(f"d,d,d\n,,class\n{PETS}{PETS}", 2), (f"{PETS}animal,house,outcome\n{PETS}", 32)],
    ids=["types and flags", "other names"],
)
def test_headings_among_categories_are_no_class(read, either_way, rows, line, sheet):
    table = as_sheet("pet,home,y\n" + rows) if sheet else "pet,home,y\n" + rows
    with pytest.raises(FileError, match=rf"{line}: .* a row of headings.*--stray-rows skip"):
        read(table)
    assert read(table, stray_rows="skip") == read("pet,home,y\n" + PETS * 2)


def test_other_names_among_numbers_can_be_skipped(read):
    rows = "".join(f"{n},{n * n % 17},{n % 2}\n" for n in range(20))
    table = "a,b,y\n" + f"{rows}width,height,class\n" * 2 + rows
    assert read(table, stray_rows="skip") == read("a,b,y\n" + rows * 3)


@pytest.mark.parametrize("rare", ["owl,barn,stays\n", "owl,barn,flies\n" * 2])
def test_rare_values_that_share_a_class_or_recur_are_data(read, rare):
    assert len(read(f"pet,home,y\n{PETS * 10}{rare}{PETS}")["y"]) == 330 + rare.count("\n")
