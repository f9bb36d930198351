from pathlib import Path

import pytest

DAY = "outlook=Sunny temperature=Cool humidity=High windy=yes"


@pytest.mark.parametrize("evidence", [DAY, "day.csv"])
def test_the_calculation_is_the_lectures(run, evidence):
    printed = run(f"explain play.parquet {evidence}").words
    assert "humidity = High 4/5 = 0.8000 3/9 = 0.3333" in printed
    assert "Product 0.0206 0.0053 Posterior 79.5% 20.5%" in printed


def test_bars_show_the_evidence_for_and_against(run):
    lines = run(f"explain play.parquet {DAY}").out.partition("compared with Yes")[2].splitlines()
    heading, strongest, prior = lines[1], lines[3], lines[-1]
    assert strongest.startswith("outlook = Sunny")
    assert strongest.endswith("2.7 : 1")
    assert prior.rindex("█") < heading.index("for") <= strongest.index("█")


def test_rows_count_from_one(run, refused):
    assert "Row 3 of 14 play No Yes" in run("explain play.parquet weather.csv --row 3").words
    assert "outlook = Overcast" in run("explain play.parquet weather.csv --row 3").out
    assert "14 rows" in refused("explain play.parquet weather.csv --row 15")


def test_skipped_values_are_named(run):
    printed = run("explain play.parquet outlook=Fog windy=true --partial").words
    assert "outlook = Fog was never seen" in printed
    assert "humidity is missing" in printed


def test_a_misspelt_column_is_refused_even_with_partial(refused):
    assert "'outlok'" in refused("explain play.parquet outlok=Sunny --partial")


def test_the_verdict_follows_costs_and_confidence(run):
    costly = run(f"explain play.parquet {DAY} --costs Yes:No=5").words
    assert "Expected cost 1.0229 0.79542" in costly
    assert "Prediction: Yes (20.5%)" in costly
    assert "No prediction" in run(f"explain play.parquet {DAY} --min-confidence 0.9").out


def test_a_repeated_word_is_a_power(run):
    run("train tweets.csv -t mood --text tweet -o m.parquet")
    assert "((3+1)/(5+2))^2 = 0.3265" in run("explain m.parquet 'tweet=Awesome, awesome'").words


def test_many_classes_and_a_long_text_fit_a_screen(run):
    rows = [f"the w{c} v{c} u{c % 7},a_rather_long_class_name_{c}" for c in range(77)]
    Path("a.csv").write_text("\n".join(["text,label", *rows]))
    run("train a.csv -t label --text text -o m.parquet")
    text = "v5 " + " ".join(f"w{c} new{c}" for c in range(77)) * 40
    result = run(f"explain m.parquet 'text={text}'", terminal=True)
    lines = result.out.splitlines()
    assert len(lines) < 80
    assert max(map(len, lines)) <= 80
    assert "Prediction: a_rather_long_class_name_" in result.out
    assert "for 70 others" in result.words
    assert "Product 0 " not in result.words


def test_a_damped_word_shows_the_power_that_makes_its_factor(run):
    run("train tweets.csv -t mood --text tweet --text-model damped -o mood.parquet")
    printed = run("explain mood.parquet 'tweet=awesome crazy'").words
    assert 'has "awesome" 0.7071 (0+1)/(2+2) = 0.2500 → 0.3752' in printed


def test_a_fraction_shows_prior_smoothing_and_the_complement_rule(run):
    day = "explain play.parquet day.csv --alpha 1 --smoothing prior"
    assert "(3+0.71429)/(5+2.1429) = 0.5200" in run(day).words
    run("train tweets.csv -t mood --text tweet --text-model complement -o mood.parquet")
    assert "(5+2)/(3+1) = 1.7500" in run("explain mood.parquet tweet=awesome").words


def test_the_bars_share_a_pair_between_its_columns(run):
    run("train weather.csv -t play --pairs outlook,windy -o paired.parquet")
    calculation, bars = run("explain paired.parquet day.csv").words.split("The evidence for")
    assert "outlook × windy" in calculation
    assert "×" not in bars
    assert "Other evidence" not in bars
