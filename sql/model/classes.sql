-- Classes and priors. Here and in the other derived tables, an inner macro's `model` names the
-- result of _nb_open.

-- The ways to write true, or false, the plainest first.
CREATE OR REPLACE TEMP MACRO _nb_truths(truth) AS if(truth, ['true', 'yes', 't', 'y', '1'], ['false', 'no', 'f', 'n', '0']);

-- `feature, key, index`: a table of those, plus the other ways to write true and false. Where the
-- values are only true and false, yes/no, t/f, y/n and 1/0 match them. Elsewhere, true and false
-- match the first of those that is a value.
CREATE OR REPLACE TEMP MACRO _nb_with_aliases(keys) AS TABLE
WITH
_nb_truth_words AS (
  SELECT t.truth, unnest(t.words) AS word, generate_subscripts(t.words, 1) AS preference
  FROM (VALUES ('true', _nb_truths(true)), ('false', _nb_truths(false))) t(truth, words)
),
_nb_truth_keys AS (
  SELECT k.feature, t.truth, arg_min(k.index, (t.preference, k.index)) AS index, any_value(k.boolean) AS boolean
  FROM (
    SELECT k.*, bool_and(lower(k.key) IN ('true', 'false')) OVER (PARTITION BY k.feature) AS boolean
    FROM query_table(keys) k) k
  JOIN _nb_truth_words t ON t.word = lower(k.key)
  GROUP BY k.feature, t.truth
)
SELECT k.feature, k.key, k.index FROM query_table(keys) k
UNION ALL
SELECT DISTINCT k.feature, t.word, k.index
FROM _nb_truth_keys k JOIN _nb_truth_words t ON t.truth = k.truth AND (k.boolean OR t.word = t.truth)
ANTI JOIN query_table(keys) own ON own.feature = k.feature AND own.key = t.word;

-- `class_index, key, class, label, spellings, n, given, prior, offset, positive`, in display order
-- from 0. Spellings that match are one class, shown by the commonest; `label` is that one's text.
CREATE OR REPLACE TEMP MACRO _nb_classes(model) AS TABLE
WITH
_nb_class_rows AS (
  SELECT m.section, m.class, _nb_exact(m.class) AS label, m.n, m.position, m.section = 'setting' AS chosen,
    _nb_key(if(m.section = 'setting', m.detail, _nb_text(m.class)), s.case_sensitive) AS key
  FROM query_table(model) m, _nb_settings(model) s
  WHERE (m.section IN ('class', 'prior', 'offset') AND m.class IS NOT NULL) OR (m.section = 'setting' AND m.value = 'positive')
),
_nb_class_totals AS (
  SELECT r.key, min(r.position) AS position, bool_or(r.chosen) AS chosen,
    arg_min(r.class, (-r.n, r.label)) FILTER (r.section = 'class') AS class,
    list(r.label) FILTER (r.section = 'class') AS spellings, sum(r.n) FILTER (r.section = 'class') AS n,
    sum(r.n) FILTER (r.section = 'prior') AS given, max(r.n) FILTER (r.section = 'offset') AS "offset"
  FROM _nb_class_rows r GROUP BY r.key HAVING bool_or(r.section = 'class')
),
_nb_in_order AS (
  SELECT t.*, coalesce(t.given / sum(t.given) OVER (), t.n / sum(t.n) OVER ()) AS prior,
    row_number() OVER (ORDER BY (t.position, if(typeof(t.class) LIKE 'VARCHAR%', NULL, t.class), _nb_exact(t.class)) ASC) - 1
      AS class_index,
    if(count(*) OVER () = 2, [min(lower(t.key)) OVER (), max(lower(t.key)) OVER ()], NULL) AS two
  FROM _nb_class_totals t
)
SELECT c.class_index, c.key, c.class, _nb_exact(c.class) AS label, c.spellings, c.n, c.given, c.prior,
  coalesce(c."offset", 1) AS "offset",
  c.two IS NOT NULL AND row_number() OVER (
    ORDER BY (NOT c.chosen, NOT _nb_says_yes(lower(c.key), c.two), c.n, c.prior, -c.class_index) ASC) = 1 AS positive
FROM _nb_in_order c;

-- Whether a class's key means yes, beside the `two` keys in sort order. Of 1 and 2, neither does.
CREATE OR REPLACE TEMP MACRO _nb_says_yes(key, two) AS
  key IN ('yes', 'true') OR (key = two[2] AND two IN (['0', '1'], ['-1', '1'], ['n', 'y'], ['f', 't']));

-- `key, index`: the class that each accepted key stands for.
CREATE OR REPLACE TEMP MACRO _nb_class_matches(classes) AS TABLE
WITH _nb_class_keys AS (SELECT '' AS feature, c.key, c.class_index AS index FROM query_table(classes) c)
SELECT k.key, k.index FROM _nb_with_aliases('_nb_class_keys') k;

-- A model's rows of a list of sections, each with the `class_index` of its class.
CREATE OR REPLACE TEMP MACRO _nb_by_class(model, classes, wanted) AS TABLE
SELECT m.* EXCLUDE (class), c.class_index
FROM query_table(model) m
JOIN (SELECT c.class_index, unnest(c.spellings) AS label FROM query_table(classes) c) c
  ON c.label = _nb_exact(m.class)
WHERE m.section IN wanted;

-- `class, n, prior, offset`: each class's rows, its share of them or the prior given to nb_adjust, and
-- what a tuned model multiplies that by.
CREATE OR REPLACE TEMP MACRO nb_priors(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model))
SELECT c.class, c.n, c.prior, c."offset" FROM _nb_classes('_nb_model') c ORDER BY c.class_index ASC;
