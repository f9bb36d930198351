"""The lecture examples, worked through."""

import itertools

import nbsql
from nbsql.api.data import Data
from nbsql.api.model import Model
from nbsql.api.predicting import read_inputs
from nbsql.cli.views import layout
from nbsql.cli.views.calculation import calculate, print_calculation
from nbsql.cli.views.layout import TextColumn
from nbsql.cli.views.likelihoods import print_term
from nbsql.cli.views.rows import first_rows, print_result
from nbsql.engine.private import Connection
from nbsql.lectures import LECTURES, Lecture, LectureStep
from nbsql.model.figures import measure
from nbsql.model.terms import Words

_ROWS = 20
_TRAIN = "CREATE TABLE play_model AS FROM nb_train('weather', 'play', alpha := 0);"
_PREDICT = """SELECT day.*, nb_predict('play_model', day) AS play,
       round(nb_probability('play_model', day, 'No'), 3) AS p_No
FROM (SELECT 'Sunny' AS outlook, 'Cool' AS temperature,
             'High' AS humidity, true AS windy) AS day;"""


def print_lecture(lecture: Lecture) -> None:
    layout.say(lecture.title, "bold")
    layout.say(lecture.summary)
    for alpha, steps in itertools.groupby(lecture.steps, lambda step: step.alpha):
        first, *others = steps
        model = lecture.train(first)
        boundaries = model.stored.boundaries()
        for term in model.tables.terms:
            if not isinstance(term, Words):
                print_term(model.tables, term, boundaries, everything=True)
        for step in (first, *others):
            layout.heading(step.caption + f" (alpha {measure(alpha)})" * (not model.tables.given))
            _print_step(model, step)
    if lecture.notes:
        layout.heading("Where the slides differ")
        layout.table(
            [
                TextColumn("slide", [note.slide for note in lecture.notes]),
                TextColumn("exact", [note.exact for note in lecture.notes]),
                TextColumn("why", [note.why for note in lecture.notes]),
            ]
        )


def _print_step(model: Model, step: LectureStep) -> None:
    for term in model.tables.terms:
        if isinstance(term, Words):
            layout.say(f'{term.name}: "{step.evidence[term.name]}"')
    layout.say()
    row = read_inputs(model, Data(dict(step.evidence)), False)
    print_calculation(calculate(model.scorer, row, everything=True))


def print_tour(weather: Lecture) -> None:
    """The main job, from the weather table to a prediction that can be checked by hand."""
    with nbsql.connect() as con:
        con.register("weather", weather.rows())
        layout.say("1. A table: fourteen days of weather, and whether a game was played", "bold")
        layout.say()
        _print_query(con, "FROM weather")
        layout.heading("2. Train with one query. The model is a table of counts")
        layout.code(_TRAIN)
        con.execute(_TRAIN).complete()
        layout.heading("3. Predict in a SELECT")
        layout.code(_PREDICT)
        layout.say()
        _print_query(con, _PREDICT)
        layout.heading("4. Check it by hand")
        _print_step(nbsql.load("play_model", con=con), weather.steps[0])
    layout.heading("More examples: nbsql demo NAME [--excel BOOK.xlsx]")
    titles = [lecture.title for lecture in LECTURES.values()]
    layout.table([TextColumn("name", list(LECTURES)), TextColumn("example", titles)])
    layout.heading("Your own data")
    layout.code("nbsql train DATA.csv --target COLUMN")


def _print_query(con: Connection, query: str) -> None:
    print_result(first_rows(con.sql(query), _ROWS), _ROWS)
