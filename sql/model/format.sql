-- The model table: its columns, its header and its settings. See docs/model-format.md.

-- The format that this release writes.
CREATE OR REPLACE TEMP MACRO _nb_format() AS 3;

-- A model's columns, with no rows. A UNION BY NAME with it supplies the ones a query leaves out.
CREATE OR REPLACE TEMP MACRO _nb_layout() AS TABLE
SELECT NULL::VARCHAR AS section, NULL::VARCHAR AS feature, NULL::VARCHAR AS value, NULL AS class,
  NULL::DOUBLE AS n, NULL::DOUBLE AS mean, NULL::DOUBLE AS squares, NULL::BIGINT AS position,
  NULL::VARCHAR AS detail
WHERE false;

-- A result with no collation, so that it can be compared with a column of any. Only text is changed.
CREATE OR REPLACE TEMP MACRO _nb_plain(result) AS cast_to_type(result, replace_type(
  replace_type(replace_type(if(false, result, NULL), NULL::VARCHAR, NULL::BLOB), NULL, NULL::BLOB), NULL::BLOB, NULL::VARCHAR));

-- A finished model: a header with the format and the number of rows, then the rows of `body`.
-- Any `fault` in the table `faults` is raised instead.
CREATE OR REPLACE TEMP MACRO _nb_finish_model(body, faults) AS TABLE
WITH
_nb_valid AS (
  SELECT coalesce(error(string_agg(f.fault, ' ' ORDER BY f.fault DESC NULLS LAST)), true) AS valid,
    (SELECT count(*) + 1 FROM query_table(body)) AS size
  FROM query_table(faults) f
),
_nb_finished AS NOT MATERIALIZED (
  SELECT m.* REPLACE (_nb_plain(m.feature) AS feature, _nb_plain(m.value) AS value, _nb_plain(m.class) AS class,
    _nb_plain(m.detail) AS detail, if(m.section = 'format', v.size, m.position) AS position),
    m.section = 'word' OR (m.section = 'count' AND v.size > 20000) AS unsorted
  FROM _nb_valid v JOIN (
    FROM _nb_layout()
    UNION ALL BY NAME
    SELECT 'format' AS section, 'nbsql' AS value, _nb_format() AS n
    UNION ALL BY NAME
    FROM query_table(body)) m ON v.valid
)
-- In order, for people to read. Nobody reads a vocabulary or 20,000 counts, and sorting them takes a while.
(SELECT m.* EXCLUDE (unsorted) FROM _nb_finished m WHERE NOT m.unsorted
 ORDER BY
  list_position(['format', 'setting', 'feature', 'reading', 'class'], m.section) ASC NULLS LAST,
  (m.section, if(m.section = 'feature', m.position, NULL), m.feature, m.position, m.value, m.detail, m.class, m.n) ASC)
UNION ALL
SELECT m.* EXCLUDE (unsorted) FROM _nb_finished m WHERE m.unsorted;

-- The `setting` rows for a one-row table of settings. A NULL one is kept, with no detail.
CREATE OR REPLACE TEMP MACRO _nb_setting_rows(settings) AS TABLE
SELECT 'setting' AS section, s.value, s.detail
FROM (SELECT COLUMNS(*)::VARCHAR FROM query_table(settings))
  UNPIVOT INCLUDE NULLS (detail FOR value IN (COLUMNS(*))) s;

-- One row: an opened model's settings, in their own types. Formats 1 and 2 had no smoothing or letters.
CREATE OR REPLACE TEMP MACRO _nb_settings(model) AS TABLE
SELECT s.setting['target'] AS target, s.setting['weight'] AS weight, s.setting['alpha']::DOUBLE AS alpha,
  s.setting['case_sensitive']::BOOLEAN AS case_sensitive, s.setting['text_model'] AS text_model,
  s.setting['ngrams']::INTEGER AS ngrams, s.setting['min_count']::DOUBLE AS min_count,
  s.setting['min_confidence']::DOUBLE AS min_confidence, s.setting['positive'] AS positive,
  s.setting['threshold']::DOUBLE AS threshold, coalesce(s.setting['smoothing'], 'laplace') AS smoothing,
  coalesce(s.setting['letters']::INTEGER, 0) AS letters, s.setting['group_by'] AS group_by
FROM (SELECT map(list(m.value), list(m.detail)) AS setting FROM query_table(model) m WHERE m.section = 'setting') s;

-- The values that `text_model` may have.
CREATE OR REPLACE TEMP MACRO _nb_text_models() AS ['multinomial', 'binary', 'complement', 'bernoulli', 'presence', 'damped'];

-- What is wrong with a way of smoothing, beside the other two settings, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_smoothing_fault(smoothing, alpha, text_model) AS CASE
  WHEN smoothing NOT IN ('laplace', 'prior') THEN format('smoothing must be ''laplace'' or ''prior'', not ''{}''.', smoothing)
  WHEN text_model = 'complement' AND alpha = 0 THEN 'The complement rule divides by each likelihood, so it needs an alpha above 0.'
END;

-- What is wrong with an alpha, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_alpha_fault(alpha) AS CASE
  WHEN coalesce(try_cast(alpha AS DOUBLE) BETWEEN 0 AND 1e100, false) THEN NULL
  ELSE format('alpha must be a number, 0 or more, not {}. 1 is the Laplace correction.',
    coalesce(alpha::VARCHAR, 'NULL'))
END;

-- The squared deviations from `centre` that a list of groups, each `(n, mean)`, has between them.
CREATE OR REPLACE TEMP MACRO _nb_squares_between(groups, centre) AS
  list_sum([_nb_group[1] * pow(_nb_group[2] - centre, 2) FOR _nb_group IN groups]);

-- One `feature, class, n, mean, squares` per feature and class, from several. `squares` is the
-- sum of squared deviations from the mean. Equal means pool to exactly no spread.
CREATE OR REPLACE TEMP MACRO _nb_pool(groups) AS TABLE
SELECT p.feature, p.class, p.n, p.mean, p.within + _nb_squares_between(p.parts, p.mean) AS squares
FROM (
  SELECT g.feature, any_value(g.class) AS class, sum(g.n) AS n, fsum(g.squares) AS within, list((g.n, g.mean)) AS parts,
    if(min(g.mean) = max(g.mean), min(g.mean), fsum(g.n * g.mean) / sum(g.n)) AS mean
  FROM query_table(groups) g WHERE g.n > 0 GROUP BY g.feature, _nb_exact(g.class)) p;
