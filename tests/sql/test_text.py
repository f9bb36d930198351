import math

import pytest

RULES = ["multinomial", "bernoulli", "presence"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("'Crème BRÛLÉE, привет नमस्ते tax-free'", "crème brûlée привет नमस्ते tax free"),
        ("'cafe' || chr(769)", "café"),
        ("'天气ok ひらカナ'", "天 气 ok ひ ら カ ナ"),
        ("'a_b 4u'", "a b 4u"),
        ("'...'", ""),
    ],
)
def test_words_in_any_script(db, text, words):
    assert db.one(f"nb_tokens({text})") == words.split()


def test_pairs_follow_the_words(db):
    pairs = db.one("nb_tokens('not very, good', ngrams := 2)")
    assert pairs == ["not", "very", "good", "not very", "very good"]


@pytest.mark.parametrize(("rule", "spam"), list(zip(RULES, [3 / 7, 1 / 3, 3 / 5], strict=True)))
def test_three_rules_give_three_answers(db, rule, spam):
    db.values(
        "t", "body, y", "('win cash','spam'), ('win cash','spam'), ('win','ham'), ('...','ham')"
    )
    db.train(f"'t', 'y', text := ['body'], text_model := '{rule}'")
    assert db.one("nb_probability('m', {body: 'win'}, 'spam')") == pytest.approx(spam)


def test_a_long_document_does_not_underflow(db):
    db.values("t", "body, y", "('x x x y','A'), ('x y y y','B')")
    db.train("'t', 'y', text := ['body'], alpha := 0")
    body = "repeat('x ', 500001) || repeat('y ', 500000)"
    assert db.one(f"nb_probability('m', {{body: {body}}}, 'A')") == pytest.approx(3 / 4, rel=1e-4)


def test_a_word_that_a_class_never_uses_matters_only_when_present(db):
    db.values("t", "body, y", "('x x','A'), ('x y','B')")
    db.train("'t', 'y', text := ['body'], alpha := 0")
    assert db.one("nb_probability('m', {body: 'x'}, 'A')") == pytest.approx(2 / 3)
    assert db.one("nb_probability('m', {body: 'y'}, 'A')") == 0


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("ngrams", [1, 2])
def test_the_explanation_multiplies_to_the_posterior(db, rule, ngrams):
    db.train(f"'emails', 'label', text_model := '{rule}', ngrams := {ngrams}")
    for body in ["'Your free, FREE prize; prince needs it'", "''", "'zzz'", "'...'"]:
        lines = db.one(f"nb_explain('m', {{body: {body}}})")
        spam, ham = (
            math.prod(n["factor"] for n in lines if n["class"] == c) for c in ("spam", "ham")
        )
        assert db.one(f"nb_probability('m', {{body: {body}}}, 'spam')") == pytest.approx(
            spam / (spam + ham)
        )


def test_absent_words_of_a_large_vocabulary_share_a_line(db):
    db.train("'emails', 'label', text_model := 'bernoulli'")
    size = db.one("count(DISTINCT word) FROM nb_words('m')")
    shown = [n["value"] for n in db.one("nb_explain('m', {body: 'free'})") if n["class"] == "ham"]
    assert shown == [None, "free", f"({size - 1} absent words)"]


def test_sentences_are_recognised_and_mix_with_other_columns(db):
    db.table("t", "SELECT *, label = 'spam' AS has_link FROM emails")
    db.train("'t', 'label'")
    db.train("'t', 'label', exclude := ['has_link']", "words")
    alone = db.one("nb_predict_proba('words', {body: 'free money'})")
    spam, ham = 3 / 4 * alone["spam"], 1 / 5 * alone["ham"]
    mixed = db.one("nb_probability('m', {body: 'FREE money', has_link: true}, 'spam')")
    assert mixed == pytest.approx(spam / (spam + ham))


def test_min_count_drops_rare_words_from_the_totals_too(db):
    db.values("t", "body, y", "('a a b','A'), ('a c c','B')")
    db.train("'t', 'y', text := ['body'], min_count := 2")
    found = db.rows("SELECT word, n, total FROM nb_words('m') WHERE class = 'A'")
    assert found == [("a", 2, 2), ("c", 0, 2)]


def test_a_listed_word_counts_though_never_seen(db):
    db.train("'emails', 'label', vocabulary := ['FREE', 'lottery']")
    found = db.rows("SELECT word, probability FROM nb_words('m') WHERE class = 'ham'")
    assert found == [("free", 4 / 5), ("lottery", 1 / 5)]


def test_a_pair_is_found_though_its_words_are_not_listed(db):
    db.train("'emails', 'label', vocabulary := ['your money', 'free'], ngrams := 2")
    assert db.one("nb_predict('m', {body: 'YOUR money!'})") == "spam"


def test_check_calls_a_text_with_no_known_word_unseen(db):
    db.train("'emails', 'label'")
    db.values("new", "body", "('free zzz'), ('zzz'), (NULL)")
    assert db.rows("FROM nb_check('m', 'new')") == [("body", 3, 1, 1, 0)]


def test_naming_a_text_gives_the_statistics_that_recognising_it_does(db):
    odd = "('nan is ? not a gap  here', 'ham'), ('nan', 'ham'), (NULL, 'spam'), ('a b c d', NULL)"
    db.table("t", f"SELECT body, label::VARCHAR AS label FROM emails UNION ALL VALUES {odd}")
    statistics = "FROM nb_train('t', 'label'{}) WHERE section IN ('word', 'documents') ORDER BY ALL"
    assert len(named := db.rows(statistics.format(", text := ['body']"))) > 30
    assert named == db.rows(statistics.format(""))
