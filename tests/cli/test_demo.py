import openpyxl
import pytest

from nbsql.lectures import LECTURES

WORKED = {
    "weather": ["2/9 = 0.2222 3/5 = 0.6000", "3/9 = 0.3333", "0.0053 0.0206", "20.5% 79.5%"],
    "missing-outlook": ["outlook is missing", "0.0238 0.0343", "41.0% 59.0%"],
    "laplace": ["0/5 = 0 6/9", "(0+1)/(5+3) = 0.1250 (6+1)/(9+3) = 0.5833"],
    "meningitis": ["given = 0.000020 given = 0.99998", "0.002% 99.998%"],
    "crocodile": ["N(5, 4) = 0.1210 N(4, 4) = 0.1760", "At 4.5,", "Prediction: alligator"],
    "numeric-weather": ["N(73, 38) = 0.0340", "0.000036 0.00014", "20.8% 79.2%"],
    "tax": ["status = Married (0+1)/(3+3)", "N(90, 25)", "N(110, 2975)"],
    "tweets": ["(3+1)/(4+2) = 0.6667 (0+1)/(2+2) = 0.2500", "84.2% 15.8%"],
    "emails": ["Prediction: ham", "every product is 0", "1-(3+1)/(3+2)", "Prediction: spam"],
}


@pytest.mark.parametrize("name", LECTURES)
def test_a_demo_works_through_every_step_and_note(run, name):
    lecture, printed = LECTURES[name], run(f"demo {name}").words
    captions, notes = [s.caption for s in lecture.steps], [n.why for n in lecture.notes]
    assert [text for text in [*WORKED[name], *captions, *notes] if text not in printed] == []


def test_the_tour_shows_the_sql_its_answer_the_calculation_and_the_other_names(run):
    printed = run("demo --excel tour.xlsx").words
    for text in ["nb_train(", "nb_predict(", "true No 0.795", "20.5% 79.5%", *LECTURES]:
        assert text in printed
    assert openpyxl.load_workbook("tour.xlsx").sheetnames[0] == "Classify"


def test_an_unknown_demo_lists_the_names(refused):
    assert "'missing-outlook', 'laplace'" in refused("demo whether")
