import pytest

from nbsql.model.kinds import KINDS


def test_python_and_sql_list_the_same_kinds(db):
    listed = db.one("_nb_kind_list()")
    assert listed == [{field: getattr(kind, field) for field in listed[0]} for kind in KINDS]


@pytest.mark.parametrize(
    "reader", ["FROM nb_features('m')", "SELECT nb_predict('m', tax) FROM tax"]
)
def test_an_unknown_kind_is_not_taken_for_a_known_one(db, reader):
    db.train("'tax', 'evade'")
    db.rows("UPDATE m SET value = 'gamma' WHERE section = 'feature' AND value = 'numeric'")
    assert "its feature rows hold impossible values" in db.refusal(reader)
