from pathlib import Path


def test_it_prints_priors_fractions_and_curves(run):
    run("train weather_numeric.csv -t play -o m.parquet")
    printed = run("show m.parquet").words
    for text in ["yes 9 64.3%", "(4+1)/(9+3) (3+1)/(9+3) (2+1)/(9+3)", "yes 9 73 38", "At 83.649"]:
        assert text in printed


def test_it_prints_each_classes_telling_words(run):
    run("train tweets.csv -t mood --text tweet -o m.parquet")
    assert "negative crazy positive awesome" in run("show m.parquet").words


def test_features_can_be_picked(run, refused):
    printed = run("show play.parquet --features Windy").out
    assert "windy" in printed
    assert "outlook" not in printed
    assert "'humidity'" in refused("show play.parquet --features play")


def test_all_cuts_nothing_off_on_a_narrow_terminal(run):
    values = [f"a_long_value_number_{i}" for i in range(30)]
    Path("a.csv").write_text("x,y\n" + "".join(f"{v},a\n{v},b\n{v},b\n" for v in values))
    run("train a.csv -t y -o m.parquet")
    assert "The commonest of 30 values" in run("show m.parquet").out
    result = run("show m.parquet --all", terminal=True)
    assert set(values) <= set(result.out.split())
    assert max(map(len, result.out.splitlines())) <= 80
