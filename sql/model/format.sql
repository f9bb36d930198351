-- The model table: writing its header, and checking it on the way in. See docs/model-format.md.

-- The format that this release writes.
CREATE OR REPLACE TEMP MACRO _nb_format() AS 1;

-- A model's columns, with no rows. A UNION BY NAME with it supplies the ones a query leaves out.
CREATE OR REPLACE TEMP MACRO _nb_layout() AS TABLE
SELECT NULL::VARCHAR AS section, NULL::VARCHAR AS feature, NULL::VARCHAR AS value, NULL AS class,
  NULL::DOUBLE AS n, NULL::DOUBLE AS mean, NULL::DOUBLE AS squares, NULL::BIGINT AS position,
  NULL::VARCHAR AS detail
WHERE false;

-- Any table's rows in a model's columns, so that one which is no model reaches the check below.
CREATE OR REPLACE TEMP MACRO _nb_unchecked(model) AS TABLE
SELECT m.section::VARCHAR AS section, m.feature::VARCHAR AS feature, m.value::VARCHAR AS value,
  m.class, try_cast(m.n AS DOUBLE) AS n, try_cast(m.mean AS DOUBLE) AS mean,
  try_cast(m.squares AS DOUBLE) AS squares, try_cast(m.position AS BIGINT) AS position,
  m.detail::VARCHAR AS detail
FROM (FROM _nb_layout() UNION ALL BY NAME FROM query_table(model)) m;

-- A finished model: a header with the format and the number of rows, then the rows of `body`.
-- Any `fault` in the table `faults` is raised instead.
CREATE OR REPLACE TEMP MACRO _nb_seal(body, faults) AS TABLE
WITH
_nb_sound AS (
  SELECT coalesce(error(string_agg(f.fault, ' ' ORDER BY f.fault DESC)), true) AS sound
  FROM query_table(faults) f
),
_nb_sealed AS NOT MATERIALIZED (
  SELECT m.* FROM _nb_sound v JOIN (
    FROM _nb_layout()
    UNION ALL BY NAME
    SELECT 'format' AS section, 'nbsql' AS value, _nb_format() AS n, count(*) + 1 AS position
    FROM query_table(body)
    UNION ALL BY NAME
    FROM query_table(body)) m ON v.sound
)
-- In order, for people to read; but nobody reads a whole vocabulary, and sorting it takes a while.
(FROM _nb_sealed m WHERE m.section <> 'word'
 ORDER BY
  list_position(['format', 'setting', 'feature', 'reading', 'class'], m.section), m.section,
  if(m.section = 'feature', m.position, NULL), m.feature, m.position, m.value, m.class,
  if(m.section = 'edge', m.n, NULL))
UNION ALL
FROM _nb_sealed m WHERE m.section = 'word';

-- Whether one row of a model holds what its section needs.
CREATE OR REPLACE TEMP MACRO _nb_is_sound(m) AS coalesce(CASE
  WHEN m.section = 'format' THEN true
  WHEN m.section = 'setting' THEN CASE
    WHEN m.value IN ('alpha', 'min_count', 'min_confidence')
      THEN try_cast(m.detail AS DOUBLE) BETWEEN 0 AND 1e100
    WHEN m.value = 'case_sensitive' THEN m.detail IN ('true', 'false')
    WHEN m.value = 'ngrams' THEN m.detail IN ('1', '2')
    WHEN m.value = 'text_model' THEN m.detail IN ('multinomial', 'bernoulli', 'presence')
    ELSE m.value IN ('target', 'weight') END
  WHEN m.section = 'feature' THEN m.feature IS NOT NULL
    AND m.value IN ('categorical', 'numeric', 'binned', 'text', 'ignored')
  WHEN m.section = 'reading' THEN m.feature || m.detail IS NOT NULL
  WHEN m.section = 'vocabulary' THEN m.value IS NOT NULL
  WHEN m.section = 'edge' THEN m.feature IS NOT NULL AND isfinite(m.n)
  ELSE m.n >= 0 AND isfinite(m.n) AND CASE
    WHEN m.section = 'class' THEN true
    WHEN m.class IS NULL THEN false
    WHEN m.section IN ('prior', 'cost') THEN true
    WHEN m.feature IS NULL THEN false
    WHEN m.section = 'moments' THEN isfinite(m.mean) AND isfinite(m.squares) AND m.squares >= 0
    WHEN m.section IN ('count', 'word') THEN m.value IS NOT NULL
    WHEN m.section = 'bin' THEN m.position >= 0
    ELSE m.section = 'documents' END
END, false);

-- A model's rows, once it is known to be a whole model of this format. Errors call it `name`.
-- Callers read the user's table into a CTE first: it may be a view that calls this macro too, and
-- DuckDB refuses a macro inside itself.
CREATE OR REPLACE TEMP MACRO _nb_open(model, name) AS TABLE
WITH
_nb_typed AS (FROM _nb_unchecked(model)),
_nb_header AS (
  SELECT name AS called, count(*) AS found,
    max(m.n) FILTER (m.section = 'format' AND m.value = 'nbsql') AS format,
    max(m.position) FILTER (m.section = 'format') AS expected,
    count(DISTINCT m.value) FILTER (m.section = 'setting') AS settings,
    count(*) FILTER (m.section = 'class' AND m.class IS NOT NULL) AS classes,
    min(coalesce(m.section, 'unnamed')) FILTER (NOT _nb_is_sound(m) OR m.stray) AS unsound
  FROM (
    SELECT m.*, m.class NOT IN (SELECT c.class FROM _nb_typed c WHERE c.section = 'class' AND c.class IS NOT NULL)
      OR (m.section <> 'reading' AND m.feature IS NOT NULL
        AND m.feature NOT IN (SELECT f.feature FROM _nb_typed f WHERE f.section = 'feature'))
      AS stray
    FROM _nb_typed m) m
),
_nb_verdict AS (
  SELECT CASE
    WHEN h.format IS NULL THEN error(format(
      '''{}'' is not an nbsql model. A model is the stored result of nb_train.', h.called))
    WHEN h.format > _nb_format() THEN error(format(
      'Model ''{}'' has format {:g}, newer than format {}, which this nbsql reads. Upgrade nbsql.',
      h.called, h.format, _nb_format()))
    WHEN h.found IS DISTINCT FROM h.expected THEN error(format(
      'Model ''{}'' is damaged: it has {} rows, not the {} it was made with. Train it again; '
      || 'to combine models, use nb_merge.', h.called, h.found, coalesce(h.expected, 0)))
    WHEN h.unsound IS NOT NULL OR h.settings <> 8 OR h.classes = 0 OR h.format <> _nb_format()
      THEN error(format('Model ''{}'' is damaged: its {} rows hold impossible values. Train it again.',
        h.called, coalesce(h.unsound, 'header')))
    ELSE true END AS sound
  FROM _nb_header h
)
-- Reading the rows through the verdict makes it run, whatever the caller filters on.
SELECT m.* FROM (SELECT 1 FROM _nb_verdict v WHERE v.sound) CROSS JOIN _nb_typed m;

-- The `setting` rows for a one-row table of settings. A NULL one is kept, with no detail.
CREATE OR REPLACE TEMP MACRO _nb_setting_rows(settings) AS TABLE
SELECT 'setting' AS section, s.value, s.detail
FROM (SELECT COLUMNS(*)::VARCHAR FROM query_table(settings))
  UNPIVOT INCLUDE NULLS (detail FOR value IN (COLUMNS(*))) s;

-- One row: an opened model's settings, in their own types.
CREATE OR REPLACE TEMP MACRO _nb_settings(model) AS TABLE
SELECT s.given['target'] AS target, s.given['weight'] AS weight, s.given['alpha']::DOUBLE AS alpha,
  s.given['case_sensitive']::BOOLEAN AS case_sensitive, s.given['text_model'] AS text_model,
  s.given['ngrams']::INTEGER AS ngrams, s.given['min_count']::DOUBLE AS min_count,
  s.given['min_confidence']::DOUBLE AS min_confidence
FROM (
  SELECT map_from_entries(list((m.value, m.detail))) AS given
  FROM query_table(model) m WHERE m.section = 'setting') s;

-- What is wrong with an alpha, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_alpha_fault(alpha) AS CASE
  WHEN coalesce(try_cast(alpha AS DOUBLE) BETWEEN 0 AND 1e100, false) THEN NULL
  ELSE format('alpha must be a number, 0 or more, not {}. 1 is the Laplace correction.',
    coalesce(alpha::VARCHAR, 'NULL'))
END;

-- One `feature, class, n, mean, squares` per feature and class, from several. `squares` is the
-- sum of squared deviations from the mean. Equal means pool to exactly no spread.
CREATE OR REPLACE TEMP MACRO _nb_pool(groups) AS TABLE
SELECT g.feature, g.class, sum(g.n) AS n, any_value(g.centre) AS mean,
  fsum(g.squares + g.n * pow(g.mean - g.centre, 2)) AS squares
FROM (
  SELECT p.*, if(min(p.mean) OVER pool = max(p.mean) OVER pool,
    p.mean, fsum(p.n * p.mean) OVER pool / sum(p.n) OVER pool) AS centre
  FROM query_table(groups) p
  WHERE p.n > 0
  WINDOW pool AS (PARTITION BY p.feature, p.class)) g
GROUP BY g.feature, g.class;
