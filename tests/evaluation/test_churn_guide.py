"""What docs/churn.md says of its queries' results is true."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "churn.md"


def test_the_guide_ends_with_a_call_list_and_a_drift_check(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"^```sql\n(.*?)^```", GUIDE.read_text("utf-8"), re.S | re.M):
        for statement in con.extract_statements(code):
            drifted = con.execute(statement).fetchall()
    assert [row[0] for row in drifted] == ["tenure"]

    [figures] = con.sql("FROM nb_evaluate('churn', 'held_out')").df().itertuples()
    assert abs(figures.accuracy - figures.baseline_accuracy) < 0.02
    assert figures.roc_auc > 0.7
    assert figures.calibration_error < 0.03

    signs = con.sql("FROM signs").df()
    assert set(signs.feature[:3]) == {"contract", "complaints", "tenure"}
    assert (signs.lift[:3] > 1.4).all()

    calls = con.sql("FROM calls").df()
    assert calls.risk.is_monotonic_decreasing
    assert len(calls) == 100
    assert "contract: Monthly" in calls.why[0]
    left = "SELECT avg((status = 'Churned')::INT) FROM customers"
    [(called,)], [(usual,)] = (
        con.sql(left + only).fetchall() for only in (" SEMI JOIN calls USING (customer_id)", "")
    )
    assert called > 2 * usual
