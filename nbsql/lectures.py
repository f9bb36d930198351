"""The lectures' worked examples: their rows, their slides' settings and their evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import nbsql
from nbsql.engine.resources import LECTURE_DATA

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class LectureStep:
    """One calculation of a lecture."""

    caption: str
    alpha: float
    evidence: Mapping[str, object]
    """A value for every feature; None where the slide leaves it unknown."""


@dataclass(frozen=True)
class SlideNote:
    """A figure that a slide prints differently from the exact arithmetic."""

    slide: str
    exact: str
    why: str


@dataclass(frozen=True)
class Lecture:
    name: str
    title: str
    summary: str
    file: str
    """The CSV file in `workbooks/data` that holds the training rows, or the given figures."""
    target: str
    order: Mapping[str, tuple[str, ...]]
    """The slides' order of the classes and values, by column."""
    steps: tuple[LectureStep, ...]
    """The calculations in teaching order. The workbook opens on the last."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Options of `nbsql.train` besides alpha."""
    priors: Mapping[str, float] | None = None
    """Those of a given model."""
    notes: tuple[SlideNote, ...] = ()
    given: bool = False
    """The lecture gives probabilities or curves, and no rows."""

    def rows(self) -> "pd.DataFrame":
        """The file's rows, with the slides' order kept as pandas categories."""
        import pandas as pd

        types = {column: pd.CategoricalDtype(values) for column, values in self.order.items()}
        with (LECTURE_DATA / self.file).open("rb") as file:
            return pd.read_csv(file, dtype=types)

    def train(self, step: LectureStep | None = None) -> "nbsql.Model":
        """The model with the settings of one step, by default the last."""
        if self.given:
            return nbsql.given(self.rows(), self.priors, self.target)
        alpha = (step or self.steps[-1]).alpha
        return nbsql.train(self.rows(), target=self.target, alpha=alpha, **self.options)

    def to_excel(self, path: str | Path) -> None:
        """Write the lecture's workbook, with its rows and its notes on the slides."""
        import pandas as pd

        from nbsql.workbook.contents import Handout

        opening = self.steps[-1].evidence
        others = [step.evidence for step in self.steps if step.evidence != opening]
        self.train().to_excel(
            path,
            evidence=pd.DataFrame([opening, *others]),
            data=None if self.given else self.rows(),
            handout=Handout(
                self.title, self.summary, self._footnotes(), self.options.get("vocabulary", ())
            ),
        )

    def _footnotes(self) -> dict[str, list[str]]:
        """The steps to try, and each figure that a slide prints differently."""
        steps = []
        for number, step in enumerate(self.steps, 1):
            evidence = ", ".join(f'"{value}"' for value in step.evidence.values())
            steps.append(f"{number}. {evidence} at alpha {step.alpha:g}. {step.caption}")
        notes = [f"Slide: {note.slide}. Exact: {note.exact}. {note.why}" for note in self.notes]
        footnotes = {"Steps to try": steps * (len(steps) > 1), "Where the slide differs": notes}
        return {heading: lines for heading, lines in footnotes.items() if lines}


_OUTLOOK = {"outlook": ("Sunny", "Overcast", "Rainy")}
_WEATHER = _OUTLOOK | {
    "temperature": ("Hot", "Mild", "Cool"),
    "humidity": ("High", "Normal"),
    "play": ("Yes", "No"),
}
_NEW_DAY = {"outlook": "Sunny", "temperature": "Cool", "humidity": "High", "windy": True}
_NEW_EMAIL = {"body": "Just name your price, prince"}

_ALL = (
    Lecture(
        name="weather",
        title="Will they play today?",
        summary="Fourteen days of weather, and whether a game was played. Multiply each class's "
        "prior by the likelihood of each piece of evidence, then divide by the sum.",
        file="weather.csv",
        target="play",
        order=_WEATHER,
        steps=(LectureStep("A new day: sunny, cool, humid and windy.", 0, _NEW_DAY),),
    ),
    Lecture(
        name="missing-outlook",
        title="A day with no outlook",
        summary="A missing value needs no guess. Its factor is left out for every class, and the "
        "rest of the evidence decides.",
        file="weather.csv",
        target="play",
        order=_WEATHER,
        steps=(LectureStep("The outlook is unknown.", 0, {**_NEW_DAY, "outlook": None}),),
    ),
    Lecture(
        name="laplace",
        title="The Laplace correction",
        summary="One count of zero rules a class out, whatever else is known. Adding 1 to every "
        "count, and the number of values k to every total, keeps each likelihood above zero.",
        file="outlook_counts.csv",
        target="play",
        order=_OUTLOOK | {"play": ("No", "Yes")},
        options={"weight": "days"},
        steps=(
            LectureStep(
                "No sunny day went unplayed, so No looks impossible.", 0, {"outlook": "Sunny"}
            ),
            LectureStep("With the correction, 0/5 becomes 1/8.", 1, {"outlook": "Sunny"}),
        ),
    ),
    Lecture(
        name="meningitis",
        title="A stiff neck and a rare disease",
        summary="Meningitis gives a stiff neck half of the time, yet only 1 person in 50,000 has "
        "it. The problem gives these probabilities, so there are no rows to count.",
        file="meningitis.csv",
        given=True,
        target="diagnosis",
        order={"class": ("meningitis", "other")},
        priors={"meningitis": 1 / 50000, "other": 49999 / 50000},
        steps=(LectureStep("A patient has a stiff neck.", 0, {"stiff_neck": True}),),
        notes=(SlideNote("1/5000", "1/50000", "0.5 × 0.00002 is 0.00001, not 0.0001."),),
    ),
    Lecture(
        name="crocodile",
        title="Crocodile or alligator?",
        summary="Each species' length follows a normal curve, and the likelier species changes "
        "where the curves cross. The problem gives the curves: means 5 and 4, standard deviation "
        "2.",
        file="crocodile.csv",
        given=True,
        target="species",
        order={"class": ("crocodile", "alligator")},
        steps=(LectureStep("An animal of length 3.", 0, {"length": 3}),),
    ),
    Lecture(
        name="numeric-weather",
        title="Weather with numbers",
        summary="Temperature and humidity are now measured. For a number, the density of the "
        "class's normal curve takes the place of a counted fraction.",
        file="weather_numeric.csv",
        target="play",
        order={"outlook": ("sunny", "overcast", "rainy"), "play": ("yes", "no")},
        steps=(
            LectureStep(
                "A new day: sunny, 66 degrees, humidity 90 and windy.",
                0,
                {"outlook": "sunny", "temperature": 66, "humidity": 90, "windy": True},
            ),
        ),
        notes=(
            SlideNote("f(66 | no) = 0.0291", "0.0279", "Mean 74.6 and variance 62.3 give 0.0279."),
            SlideNote("P(yes | E) = 20.9%", "20.8%", "The slide rounds its factors."),
        ),
    ),
    Lecture(
        name="tax",
        title="Who evades tax?",
        summary="Two categories and one number, income in thousands, in a single model. Tid only "
        "counts the rows, so it is not evidence.",
        file="tax.csv",
        target="evade",
        order={
            "refund": ("Yes", "No"),
            "status": ("Single", "Married", "Divorced"),
            "evade": ("Yes", "No"),
        },
        steps=(
            LectureStep(
                "A married person with no refund and an income of 95 thousand.",
                1,
                {"refund": "No", "status": "Married", "income": 95},
            ),
        ),
    ),
    Lecture(
        name="tweets",
        title="Is the tweet positive?",
        summary="Each word of a tweet is one piece of evidence, and only the words present count. "
        "A word's likelihood is the smoothed share of the class's tweets that have it.",
        file="tweets.csv",
        target="mood",
        order={"mood": ("positive", "negative")},
        options={"text": ["tweet"], "text_model": "presence"},
        steps=(LectureStep("A new tweet.", 1, {"tweet": "awesome!"}),),
        notes=(
            SlideNote("crazy: (1+1)/6", "(2+1)/6", "Two positive tweets contain the word."),
            SlideNote(
                "priors 6/10 and 4/10",
                "4/6 and 2/6",
                "The lecture itself leaves priors unsmoothed.",
            ),
        ),
    ),
    Lecture(
        name="emails",
        title="Spam or ham?",
        summary="An e-mail is a vector of 0s and 1s over a dictionary of four words, and an absent "
        "word is evidence too. The e-mails are made up to have the lecture's pattern of words.",
        file="emails.csv",
        target="label",
        order={"label": ("spam", "ham")},
        options={
            "text": ["body"],
            "text_model": "bernoulli",
            "vocabulary": ["prince", "money", "free", "just"],
        },
        steps=(
            LectureStep(
                "Counting alone works here.", 0, {"body": "Get a free poster of the Prince."}
            ),
            LectureStep(
                'A dead end: no e-mail so far has "just", so both products are 0.', 0, _NEW_EMAIL
            ),
            LectureStep(
                "With 1 added to every count, the same e-mail has an answer.", 1, _NEW_EMAIL
            ),
        ),
    ),
)

LECTURES: Mapping[str, Lecture] = {lecture.name: lecture for lecture in _ALL}
