-- Tuning's work in SQL: drawing the rows that it learns from, and adding what it learnt to a model.

-- `section, feature, value, detail`: what tuning needs to know of the untuned model.
CREATE OR REPLACE TEMP MACRO _nb_tuning_header(untuned) AS TABLE
SELECT m.section, m.feature, m.value, m.detail
FROM query_table(untuned) m WHERE m.section IN ('feature', 'setting', 'vocabulary');

-- `class, key, rate`: the share of each class's rows that tuning counts, from a table of `class, rows`.
-- A text is as much work as 250 other cells, and a rare class keeps more than its share.
CREATE OR REPLACE TEMP MACRO _nb_sample_rates(classes, untuned) AS TABLE
SELECT c.class, _nb_key(c.class, s.case_sensitive) AS key,
  least(1, z.size / least(sum(c.rows) OVER (), 4 * c.rows * count(*) OVER ())) AS rate
FROM query_table(classes) c, _nb_settings(untuned) s, (
  SELECT least(50000, greatest(2000, 5e6 // sum(if(m.value = 'text', 250, 1)))) AS size
  FROM query_table(untuned) m WHERE m.section = 'feature' AND m.value <> 'ignored') z
WHERE NOT _nb_is_missing(c.class);

-- A cell as text that tells its value and not its type: 1, 1.0 and true agree, and so do the gaps.
CREATE OR REPLACE TEMP MACRO _nb_content(cell) AS coalesce(if(
  _nb_is_number(typeof(cell)) OR typeof(cell) = 'BOOLEAN',
  nullif(try_cast(cell AS DOUBLE), 'nan')::VARCHAR, nullif(_nb_exact(cell), '?')), '');

-- `_nb_class` (its key), `_nb_weight` and the source's columns, for a sample of the rows that have a
-- class and a weight. Each row's contents draw its lot.
CREATE OR REPLACE TEMP MACRO _nb_tuning_rows(source, target, weight, untuned) AS TABLE
WITH
_nb_source_rows AS NOT MATERIALIZED (FROM query(_nb_from(source))),
_nb_labelled AS NOT MATERIALIZED (
  SELECT * EXCLUDE (_nb_none) REPLACE (_nb_text(_nb_class) AS _nb_class)
  FROM _nb_training_rows('_nb_source_rows', target, weight) WHERE _nb_weight > 0
),
_nb_class_sizes AS (SELECT r._nb_class AS class, count(*) AS rows FROM _nb_labelled r GROUP BY ALL),
_nb_lots AS MATERIALIZED (
  SELECT r.*, c.key AS _nb_key, c.rate AS _nb_rate,
    if(c.rate >= 1, 0, md5_number_lower(concat_ws(chr(31), unpack(_nb_content(COLUMNS(r.* EXCLUDE (_nb_class))))))) AS _nb_lot
  FROM _nb_labelled r JOIN _nb_sample_rates('_nb_class_sizes', untuned) c ON c.class = r._nb_class
),
-- Equal rows draw the same lot, so they are kept in their due number and not all or none.
_nb_drawn AS (
  SELECT r._nb_key, r._nb_lot, floor(count(*) * r._nb_rate + r._nb_lot % 1000000 / 1e6) AS _nb_copies, r._nb_rate
  FROM _nb_lots r GROUP BY r._nb_key, r._nb_lot, r._nb_rate HAVING _nb_copies > 0
)
SELECT r.* EXCLUDE (_nb_key, _nb_rate, _nb_lot) REPLACE (r._nb_key AS _nb_class, r._nb_weight::DOUBLE AS _nb_weight)
FROM _nb_lots r JOIN _nb_drawn d USING (_nb_key, _nb_lot, _nb_rate)
QUALIFY row_number() OVER (PARTITION BY r._nb_key, r._nb_lot, r._nb_rate) <= d._nb_copies;

-- The model `counted`, with what tuning learnt. `choices` has one row, whose JSON `learnt` lists
-- `section, name, n, note`. An offset is named by its class's key, and a note replaces a feature's.
CREATE OR REPLACE TEMP MACRO _nb_with_learnt(counted, choices) AS TABLE
WITH
_nb_learnt_rows AS MATERIALIZED (
  SELECT unnest(
    json_transform(c.learnt, '[{"section": "VARCHAR", "name": "VARCHAR", "n": "DOUBLE", "note": "VARCHAR"}]'),
    recursive := true)
  FROM query_table(choices) c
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
FROM _nb_seal('_nb_tuned_rows', '_nb_no_faults');
