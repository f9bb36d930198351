-- Adding what tuning learnt to a model.

-- The model `counted`, with the rows in `learnt`: a JSON list of `section, name, n, note`. An offset is
-- named by its class's key, and a note replaces a feature's.
CREATE OR REPLACE TEMP MACRO _nb_with_learnt(counted, learnt) AS TABLE
WITH
_nb_learnt_rows AS MATERIALIZED (
  SELECT unnest(
    json_transform(learnt, '[{"section": "VARCHAR", "name": "VARCHAR", "n": "DOUBLE", "note": "VARCHAR"}]'),
    recursive := true)
),
_nb_tuned_rows AS MATERIALIZED (
  SELECT m.* REPLACE (coalesce(l.note, m.detail) AS detail)
  FROM query_table(counted) m
  LEFT JOIN _nb_learnt_rows l ON l.section = m.section AND _nb_exact(l.name) = _nb_exact(m.feature)
  WHERE m.section <> 'format'
  UNION ALL BY NAME
  SELECT l.section, l.name AS feature, l.n FROM _nb_learnt_rows l WHERE l.section NOT IN ('feature', 'offset')
  UNION ALL BY NAME
  SELECT l.section, arg_min(m.class, _nb_exact(m.class)) AS class, l.n
  FROM (FROM query_table(counted) m WHERE m.section = 'class') m CROSS JOIN _nb_settings(counted) s
  JOIN _nb_learnt_rows l ON l.section = 'offset' AND _nb_exact(l.name) = _nb_key(m.class, s.case_sensitive)
  GROUP BY l.section, _nb_exact(l.name), l.n
),
_nb_no_faults AS (SELECT NULL::VARCHAR AS fault)
FROM _nb_finish_model('_nb_tuned_rows', '_nb_no_faults');
