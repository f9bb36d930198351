-- Checking a model on the way in.

-- The query that reads a source, for query(): a table or file by its name, or a query as it is. Left
-- to itself, DuckDB would take the folder in 'n=1/model.parquet' for the column n. With a glob, that is meant.
CREATE OR REPLACE TEMP MACRO _nb_from(name) AS format(CASE
  WHEN regexp_matches(name, '(?is)^[\s(]*((select|with)\s.*\b(from|as)\s|from\s+\D)') THEN '{1}'
  WHEN regexp_full_match(name, '(?i)[^*]*=[^*]*\.parquet') THEN 'FROM read_parquet({0}, hive_partitioning = false)'
  WHEN regexp_full_match(name, '(?i)[^*]*=[^*]*\.[ct]sv(\.gz)?') THEN 'FROM read_csv({0}, hive_partitioning = false)'
  ELSE 'FROM query_table({0})' END, _nb_literal(name), name);

-- Any table's rows in a model's columns, so that one which is no model reaches the check below.
CREATE OR REPLACE TEMP MACRO _nb_unchecked(model) AS TABLE
SELECT m.section::VARCHAR AS section, _nb_exact(m.feature) AS feature, _nb_exact(m.value) AS value,
  m.class, try_cast(m.n AS DOUBLE) AS n, try_cast(m.mean AS DOUBLE) AS mean,
  try_cast(m.squares AS DOUBLE) AS squares, try_cast(m.position AS BIGINT) AS position,
  _nb_exact(m.detail) AS detail
FROM (FROM _nb_layout() UNION ALL BY NAME FROM query_table(model)) m;

-- Whether one row of a model holds what its section needs.
CREATE OR REPLACE TEMP MACRO _nb_is_valid(m) AS coalesce(CASE
  WHEN m.section = 'format' THEN true
  WHEN m.section = 'setting' THEN CASE
    WHEN m.value IN ('alpha', 'min_count', 'min_confidence') THEN try_cast(m.detail AS DOUBLE) BETWEEN 0 AND 1e100
    WHEN m.value = 'threshold' THEN try_cast(m.detail AS DOUBLE) BETWEEN 0 AND 1
    WHEN m.value = 'case_sensitive' THEN m.detail IN ('true', 'false')
    WHEN m.value = 'ngrams' THEN m.detail IN ('1', '2')
    WHEN m.value = 'text_model' THEN list_contains(_nb_text_models(), m.detail)
    WHEN m.value = 'smoothing' THEN m.detail IN ('laplace', 'prior')
    WHEN m.value = 'letters' THEN m.detail IN ('0', '3', '4', '5', '6')
    ELSE m.value IN ('target', 'weight', 'positive', 'group_by') END
  WHEN m.section = 'vocabulary' THEN m.value IS NOT NULL
  WHEN m.section IN ('class', 'rows') THEN m.n BETWEEN 0 AND 1e300
  WHEN m.section IN ('prior', 'cost') THEN m.class IS NOT NULL AND m.n BETWEEN 0 AND 1e300
  WHEN m.section = 'offset' THEN m.class IS NOT NULL AND m.n BETWEEN 1e-300 AND 1e300
  WHEN m.feature IS NULL THEN false
  WHEN m.section = 'feature' THEN m.value = 'ignored' OR _nb_kind(m.value) IS NOT NULL
  WHEN m.section = 'reading' THEN m.detail IS NOT NULL
  WHEN m.section = 'reads' THEN m.value IS NOT NULL AND m.position IN (1, 2)
    AND coalesce(m.detail IN ('month', 'weekday', 'hour', 'words', 'word pairs', 'letters'), true)
  WHEN m.section = 'gaps' THEN true
  WHEN m.section = 'edge' THEN isfinite(m.n)
  WHEN m.section = 'range' THEN isfinite(m.n) AND m.value IN ('low', 'high', 'fractions')
  WHEN m.section = 'power' THEN m.n BETWEEN 0 AND 1e100
  WHEN m.section = 'bandwidth' THEN m.n BETWEEN 1e-100 AND 1e100
  WHEN m.class IS NULL THEN false
  WHEN m.section = 'given' THEN if(m.value IS NULL,
    isfinite(m.mean) AND m.squares BETWEEN 1e-300 AND 1e300, m.n BETWEEN 0 AND 1)
  ELSE m.n BETWEEN 0 AND 1e300 AND CASE
    WHEN m.section = 'moments' THEN isfinite(m.mean) AND isfinite(m.squares) AND m.squares >= 0
    WHEN m.section IN ('count', 'word') THEN m.value IS NOT NULL
    WHEN m.section = 'bin' THEN m.position >= 0
    ELSE m.section IN ('documents', 'joint') END
END, false);

-- A model's rows as they are stored, once it is known to be a whole model. Errors call it `name`.
-- Callers read the user's table into a CTE first: it may be a view that calls this macro too, and
-- DuckDB refuses a macro inside itself.
CREATE OR REPLACE TEMP MACRO _nb_checked(model, name) AS TABLE
WITH
_nb_typed AS (FROM _nb_unchecked(model)),
_nb_header AS (
  SELECT count(*) AS found,
    max(m.n) FILTER (m.section = 'format' AND m.value = 'nbsql') AS format,
    max(m.position) FILTER (m.section = 'format') AS expected,
    count(DISTINCT m.value) FILTER (m.section = 'setting' AND m.value NOT IN ('positive', 'threshold', 'smoothing', 'letters', 'group_by')) AS settings,
    count(*) FILTER (m.section = 'class' AND m.class IS NOT NULL) AS classes,
    min(coalesce(m.section, 'unnamed')) FILTER (NOT _nb_is_valid(m) OR m.stray) AS invalid
  FROM (
    SELECT m.*, m.class NOT IN (SELECT c.class FROM _nb_typed c WHERE c.section = 'class' AND c.class IS NOT NULL)
      OR (m.section <> 'reading' AND m.feature IS NOT NULL
        AND m.feature NOT IN (SELECT f.feature FROM _nb_typed f WHERE f.section = 'feature'))
      OR (m.section = 'reads' AND m.detail IS NULL AND m.value NOT IN (
        SELECT f.feature FROM _nb_typed f WHERE f.section = 'feature' AND f.value IN ('categorical', 'binned')))
      AS stray
    FROM _nb_typed m) m
),
_nb_check_result AS (
  SELECT CASE
    WHEN h.format IS NULL THEN error(format(
      '''{}'' is not an nbsql model. A model is the stored result of nb_train.', given.name))
    WHEN h.format > _nb_format() THEN error(format(
      'Model ''{}'' has format {:g}, newer than format {}, which this nbsql reads. Upgrade nbsql.',
      given.name, h.format, _nb_format()))
    WHEN h.found IS DISTINCT FROM h.expected THEN error(format(
      'Model ''{}'' is damaged: it has {} rows, not the {} it was made with. Train it again; '
      || 'to combine models, use nb_merge.', given.name, h.found, coalesce(h.expected, 0)))
    WHEN h.invalid IS NOT NULL OR h.settings <> 8 OR h.classes = 0 OR h.format < 1
      THEN error(format('Model ''{}'' is damaged: its {} rows hold impossible values. Train it again.',
        given.name, coalesce(h.invalid, 'header')))
    ELSE true END AS valid
  FROM _nb_as_named(name) given, _nb_header h
)
-- Reading the rows through the check makes it run, whatever the caller filters on.
SELECT m.* FROM (SELECT 1 FROM _nb_check_result v WHERE v.valid) CROSS JOIN _nb_typed m;

-- A model's rows, as the derived tables read them. Weights that average below 1 are shares, so the
-- statistics are scaled to an average of 1.
CREATE OR REPLACE TEMP MACRO _nb_scaled(model) AS TABLE
SELECT m.* REPLACE (m.n * if(_nb_is_statistic(m.section), w.scale, 1) AS n, m.squares * w.scale AS squares)
FROM query_table(model) m, (
  SELECT greatest(max(r.n) FILTER (r.section = 'rows') / sum(r.n) FILTER (r.section = 'class' AND r.class IS NOT NULL), 1) AS scale
  FROM query_table(model) r) w;

-- A model's rows, checked and scaled: the `model` that every derived table takes.
CREATE OR REPLACE TEMP MACRO _nb_open(model, name) AS TABLE
WITH _nb_raw AS (FROM _nb_checked(model, name)) FROM _nb_scaled('_nb_raw');

-- Whether a section's `n` is a sum of the rows' weights.
CREATE OR REPLACE TEMP MACRO _nb_is_statistic(section) AS
  section IN ('class', 'count', 'bin', 'joint', 'moments', 'documents', 'word');
