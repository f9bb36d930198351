import openpyxl


def cells(path, sheet):
    book = openpyxl.load_workbook(path, data_only=True)
    return [value for row in book[sheet].values for value in row]


def test_the_evidence_and_costs_reach_the_workbook(run):
    run("export play.parquet a.xlsx --evidence day.csv --costs Yes:No=5")
    assert "Cool" in cells("a.xlsx", "Classify")
    assert 5 in cells("a.xlsx", "Costs")


def test_it_replaces_its_own_workbook_but_not_the_users(run, refused):
    run("export play.parquet a.xlsx")
    run("export play.parquet a.xlsx")
    openpyxl.Workbook().save("customers.xlsx")
    assert "did not write" in refused("export play.parquet customers.xlsx")


def test_data_adds_the_training_rows_and_no_others(run, refused):
    run("export play.parquet a.xlsx --data weather.csv")
    assert cells("a.xlsx", "Data").count("Overcast") >= 4
    assert "no column 'play'" in refused("export play.parquet b.xlsx --data day.csv")
