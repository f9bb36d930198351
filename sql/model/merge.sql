-- Models add up.

-- A model's `class` and statistics rows, from a table that has several for the same thing.
CREATE OR REPLACE TEMP MACRO _nb_add_up(statistics) AS TABLE
WITH _nb_all_moments AS (FROM query_table(statistics) m WHERE m.section = 'moments')
SELECT m.section, m.feature, m.value, m.class, sum(m.n) AS n, min(m.position) AS position
FROM query_table(statistics) m
WHERE m.section IN ('class', 'count', 'bin', 'documents', 'word')
GROUP BY m.section, m.feature, m.value, m.class, if(m.section = 'bin', m.position, NULL)
UNION ALL BY NAME
SELECT 'moments' AS section, p.* FROM _nb_pool('_nb_all_moments') p;

-- `subject, choice`: everything that two models must agree on, in words.
CREATE OR REPLACE TEMP MACRO _nb_terms_of_merge(model) AS TABLE
SELECT m.value AS subject, if(m.value = 'target', lower(m.detail), m.detail) AS choice
FROM query_table(model) m WHERE m.section = 'setting' AND m.value <> 'weight'
UNION ALL
SELECT format('the role of ''{}''', lower(m.feature)), m.value
FROM query_table(model) m WHERE m.section = 'feature' AND m.value <> 'ignored'
UNION ALL
SELECT format('the edges of ''{}''', lower(m.feature)), list(m.n ORDER BY m.n)::VARCHAR
FROM query_table(model) m WHERE m.section = 'edge' GROUP BY m.feature
UNION ALL
SELECT if(m.section = 'vocabulary', 'the vocabulary', format('the {}s', m.section)),
  list(concat_ws(' ', lower(m.class::VARCHAR), m.value, m.n) ORDER BY lower(m.class::VARCHAR), m.value)::VARCHAR
FROM query_table(model) m WHERE m.section IN ('vocabulary', 'prior', 'cost') GROUP BY m.section;

-- `feature, label, own`: where one of two models has only true and false and the other has yes/no
-- or the like, the first one's spelling for a label of the `added` one. The classes' feature is ''.
CREATE OR REPLACE TEMP MACRO _nb_own_truths(stacked) AS TABLE
WITH
_nb_side_labels AS (
  SELECT l.*, _nb_key(l.label, false) AS key,
    bool_and(_nb_key(l.label, false) IN ('true', 'false')) OVER (PARTITION BY l.added, l.feature) AS boolean
  FROM (
    SELECT DISTINCT m.added, coalesce(m.feature, '') AS feature, coalesce(m.value, m.class::VARCHAR) AS label
    FROM query_table(stacked) m WHERE m.section IN ('class', 'count') AND m.class IS NOT NULL) l
),
_nb_own_keys AS (
  SELECT l.feature, l.key, min(l.label) AS index FROM _nb_side_labels l WHERE NOT l.added GROUP BY ALL
)
SELECT l.feature, l.label, k.index AS own
FROM _nb_side_labels l
JOIN _nb_with_aliases('_nb_own_keys') k ON k.feature = l.feature AND k.key = l.key
ANTI JOIN _nb_own_keys o ON o.feature = l.feature AND o.key = l.key
WHERE l.added AND (l.boolean OR l.key NOT IN ('true', 'false'));

-- The rows of the opened model `a`, with the statistics of `b` added in.
CREATE OR REPLACE TEMP MACRO _nb_sum(a, b) AS TABLE
WITH
_nb_stacked AS (
  SELECT m.*, false AS added FROM query_table(a) m
  UNION ALL
  SELECT m.* REPLACE (coalesce(f.feature, m.feature) AS feature), true
  FROM query_table(b) m LEFT JOIN _nb_feature_order(a) f ON lower(f.feature) = lower(m.feature)
),
_nb_respelt AS (FROM _nb_own_truths('_nb_stacked')),
_nb_both AS (
  SELECT m.* REPLACE (coalesce(v.own, m.value) AS value, coalesce(o.class, m.class) AS class)
  FROM _nb_stacked m
  LEFT JOIN _nb_respelt v ON m.section = 'count' AND v.feature = m.feature AND v.label = m.value
  LEFT JOIN _nb_respelt c ON c.feature = '' AND c.label = m.class::VARCHAR
  LEFT JOIN (SELECT DISTINCT o.class FROM _nb_stacked o WHERE o.section = 'class') o ON o.class::VARCHAR = c.own
)
FROM query_table(a) m WHERE m.section IN ('setting', 'feature', 'reading', 'edge', 'vocabulary', 'prior', 'cost')
UNION ALL BY NAME
FROM _nb_add_up('_nb_both');

-- One row, `fault`: what is wrong with the classes of a sum of models, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_sum_fault(model) AS TABLE
SELECT CASE
  WHEN count(*) > 1000 THEN 'Together the models have over 1,000 classes.'
  WHEN count(c.given) > 0 THEN 'The given priors leave out the new class '
    || _nb_listed(list(c.class ORDER BY c.class) FILTER (c.given IS NULL))
    || '. Clear them with empty priors, add the rows, then give priors for every class.'
END AS fault
FROM _nb_classes(model) c;

-- The model of both training sets together. Roles, settings and bin edges must agree.
CREATE OR REPLACE TEMP MACRO nb_merge(a, b) AS TABLE
WITH
_nb_stored_a AS (FROM query(_nb_from(a))),
_nb_stored_b AS (FROM query(_nb_from(b))),
_nb_first AS (FROM _nb_checked('_nb_stored_a', a)),
_nb_second AS (FROM _nb_checked('_nb_stored_b', b)),
_nb_merged_rows AS (FROM _nb_sum('_nb_first', '_nb_second')),
_nb_faults AS (
  SELECT 'The models cannot be merged. They differ in ' || string_agg(
      format('{} ({}; {})', coalesce(x.subject, y.subject), left(coalesce(x.choice, 'none'), 80),
        left(coalesce(y.choice, 'none'), 80)), ', ' ORDER BY coalesce(x.subject, y.subject))
    || '. Train both with the same roles and settings, naming them in the options.' AS fault
  FROM _nb_terms_of_merge('_nb_first') x FULL JOIN _nb_terms_of_merge('_nb_second') y ON y.subject = x.subject
  WHERE x.choice IS DISTINCT FROM y.choice
  UNION ALL
  FROM _nb_sum_fault('_nb_merged_rows')
)
FROM _nb_seal('_nb_merged_rows', '_nb_faults');

-- A model with a batch added that was trained with its roles. Its priors and costs stay.
CREATE OR REPLACE TEMP MACRO _nb_update(model, batch) AS TABLE
WITH
_nb_merged_rows AS (FROM _nb_sum(model, batch)),
_nb_faults AS (FROM _nb_sum_fault('_nb_merged_rows'))
FROM _nb_seal('_nb_merged_rows', '_nb_faults');
