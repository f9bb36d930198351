-- Categories and bins: from counts to likelihoods.

-- The Laplace correction. With no rows and no alpha, all k values are as likely.
CREATE OR REPLACE TEMP MACRO _nb_smooth(n, total, k, alpha) AS
  if(total + alpha * k = 0, 1 / k, (n + alpha) / (total + alpha * k));

-- `feature, index, key, value, spellings, stored`, in display order from 0. Spellings that match
-- are one value, shown by the commonest; `stored` lists them as the model holds them.
CREATE OR REPLACE TEMP MACRO _nb_categories(model) AS TABLE
WITH
_nb_spelt AS (
  SELECT v.feature, _nb_spelling(v.value) AS spelling, list(v.value) AS stored, sum(v.n) AS n,
    min(v.position) AS position
  FROM (SELECT m.feature, m.value, sum(m.n) AS n, min(m.position) AS position
        FROM query_table(model) m WHERE m.section = 'count' GROUP BY ALL) v
  GROUP BY ALL
),
_nb_merged AS (
  SELECT v.feature, _nb_key(v.spelling, s.case_sensitive) AS key, min(v.position) AS position,
    list(v.spelling ORDER BY v.n DESC, v.spelling) AS spellings, flatten(list(v.stored)) AS stored
  FROM _nb_spelt v, _nb_settings(model) s
  GROUP BY ALL
)
SELECT v.feature,
  row_number() OVER (PARTITION BY v.feature ORDER BY v.position, try_cast(v.key AS DOUBLE), v.key) - 1 AS index,
  v.key, v.spellings[1] AS value, v.spellings, v.stored
FROM _nb_merged v;

-- `feature, key, index`: the value that each accepted key stands for. A tick column has the value
-- (blank), as in a pivot table, and there a blank cell is that value.
CREATE OR REPLACE TEMP MACRO _nb_value_matches(categories) AS TABLE
FROM _nb_with_aliases(categories)
UNION ALL
SELECT v.feature, '', v.index FROM query_table(categories) v WHERE v.key = '(blank)';

-- `feature, index, value, low`: each bin, named by its range, and the edge it starts at.
CREATE OR REPLACE TEMP MACRO _nb_bins(model) AS TABLE
SELECT b.feature, b.index, CASE
  WHEN b.low IS NULL THEN coalesce('< ' || _nb_spelling(b.high), 'any')
  WHEN b.high IS NULL THEN '≥ ' || _nb_spelling(b.low)
  ELSE format('{} to < {}', _nb_spelling(b.low), _nb_spelling(b.high)) END AS value, b.low
FROM (
  SELECT m.feature, row_number() OVER rising - 1 AS index, m.n AS low, lead(m.n) OVER rising AS high
  FROM query_table(model) m
  WHERE m.section = 'edge' OR (m.section = 'feature' AND m.value = 'binned')
  WINDOW rising AS (PARTITION BY m.feature ORDER BY m.n NULLS FIRST)) b;

-- `feature, index, value, class_index, class, n, total, k, probability` for every value and class.
CREATE OR REPLACE TEMP MACRO _nb_likelihoods(model, classes, categories) AS TABLE
WITH
_nb_choices AS (
  SELECT v.feature, v.index, v.value, count(*) OVER (PARTITION BY v.feature) AS k
  FROM (SELECT c.feature, c.index, c.value FROM query_table(categories) c
        UNION ALL SELECT b.feature, b.index, b.value FROM _nb_bins(model) b) v
),
_nb_seen AS (
  SELECT m.feature, v.index, m.class_index, sum(m.n) AS n
  FROM _nb_by_class(model, classes, 'count') m
  JOIN (SELECT c.feature, c.index, unnest(c.stored) AS value FROM query_table(categories) c) v
    ON v.feature = m.feature AND v.value = m.value
  GROUP BY ALL
  UNION ALL
  SELECT m.feature, m.position, m.class_index, sum(m.n) FROM _nb_by_class(model, classes, 'bin') m GROUP BY ALL
),
_nb_totals AS (SELECT o.feature, o.class_index, sum(o.n) AS total FROM _nb_seen o GROUP BY ALL)
SELECT g.*, _nb_smooth(g.n, g.total, g.k, s.alpha) AS probability
FROM (
  SELECT v.feature, v.index, v.value, c.class_index, c.class, coalesce(o.n, 0) AS n,
    coalesce(t.total, 0) AS total, v.k
  FROM _nb_choices v CROSS JOIN query_table(classes) c
  LEFT JOIN _nb_seen o ON o.feature = v.feature AND o.index = v.index AND o.class_index = c.class_index
  LEFT JOIN _nb_totals t ON t.feature = v.feature AND t.class_index = c.class_index) g,
  _nb_settings(model) s;

-- `feature, position`: the order of the source's columns.
CREATE OR REPLACE TEMP MACRO _nb_feature_order(model) AS TABLE
SELECT m.feature, m.position FROM query_table(model) m WHERE m.section = 'feature';

-- `feature, value, class, n, total, k, probability`: the lecture's count tables, zeros included.
CREATE OR REPLACE TEMP MACRO nb_counts(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model'))
SELECT l.feature, l.value, l.class, l.n, l.total, l.k, l.probability
FROM _nb_likelihoods('_nb_model', '_nb_class_list', '_nb_value_list') l
JOIN _nb_feature_order('_nb_model') f ON f.feature = l.feature
ORDER BY f.position, l.index, l.class_index;
