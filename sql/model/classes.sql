-- Classes and priors. Here and in the other derived tables, an inner macro's `model` names the
-- result of _nb_open.

-- `feature, key, index`: a table of those, plus the other ways to write true and false. Where the
-- values are only true and false, yes/no, t/f, y/n and 1/0 match them. Elsewhere, true and false
-- match the first of those that is a value.
CREATE OR REPLACE TEMP MACRO _nb_with_aliases(keys) AS TABLE
WITH
_nb_truths AS (
  SELECT t.truth, unnest(t.words) AS word, generate_subscripts(t.words, 1) AS preference
  FROM (VALUES ('true', ['true', 'yes', 't', 'y', '1']), ('false', ['false', 'no', 'f', 'n', '0'])) t(truth, words)
),
_nb_truth_keys AS (
  SELECT k.feature, t.truth, arg_min(k.index, (t.preference, k.index)) AS index, any_value(k.boolean) AS boolean
  FROM (
    SELECT k.*, bool_and(lower(k.key) IN ('true', 'false')) OVER (PARTITION BY k.feature) AS boolean
    FROM query_table(keys) k) k
  JOIN _nb_truths t ON t.word = lower(k.key)
  GROUP BY k.feature, t.truth
)
SELECT k.feature, k.key, k.index FROM query_table(keys) k
UNION ALL
SELECT DISTINCT k.feature, t.word, k.index
FROM _nb_truth_keys k JOIN _nb_truths t ON t.truth = k.truth AND (k.boolean OR t.word = t.truth)
ANTI JOIN query_table(keys) own ON own.feature = k.feature AND own.key = t.word;

-- `class_index, key, class, spellings, n, given, prior`, in display order from 0. Spellings that match
-- are one class, shown by the commonest.
CREATE OR REPLACE TEMP MACRO _nb_classes(model) AS TABLE
WITH
_nb_class_rows AS (
  SELECT m.section, m.class, m.n, m.position, _nb_key(m.class, s.case_sensitive) AS key
  FROM query_table(model) m, _nb_settings(model) s
  WHERE m.section IN ('class', 'prior') AND m.class IS NOT NULL
),
_nb_class_totals AS (
  SELECT r.key, min(r.position) AS position,
    list(r.class ORDER BY r.n DESC, r.class) FILTER (r.section = 'class') AS spellings,
    sum(r.n) FILTER (r.section = 'class') AS n, sum(r.n) FILTER (r.section = 'prior') AS given
  FROM _nb_class_rows r GROUP BY r.key
)
SELECT row_number() OVER (ORDER BY t.position, t.spellings[1]) - 1 AS class_index, t.key,
  t.spellings[1] AS class, t.spellings, t.n, t.given,
  coalesce(t.given / sum(t.given) OVER (), t.n / sum(t.n) OVER ()) AS prior
FROM _nb_class_totals t;

-- `key, index`: the class that each accepted key stands for.
CREATE OR REPLACE TEMP MACRO _nb_class_matches(classes) AS TABLE
WITH _nb_class_keys AS (SELECT '' AS feature, c.key, c.class_index AS index FROM query_table(classes) c)
SELECT k.key, k.index FROM _nb_with_aliases('_nb_class_keys') k;

-- A model's rows of one section, each with the `class_index` of its class.
CREATE OR REPLACE TEMP MACRO _nb_by_class(model, classes, wanted) AS TABLE
SELECT m.* EXCLUDE (class), c.class_index
FROM query_table(model) m
JOIN (SELECT c.class_index, unnest(c.spellings) AS class FROM query_table(classes) c) c ON c.class = m.class
WHERE m.section = wanted;

-- `class, n, prior`: each class's rows, and its share of them or the prior given to nb_adjust.
CREATE OR REPLACE TEMP MACRO nb_priors(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model))
SELECT c.class, c.n, c.prior FROM _nb_classes('_nb_model') c ORDER BY c.class_index;
