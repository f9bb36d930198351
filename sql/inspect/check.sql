-- How well new rows fit a model.

-- `feature, n, missing, unseen`: of the source's n rows, how many each feature cannot use. Unseen
-- are a new category, a text with no known word, and a numeric cell that is not a number.
CREATE OR REPLACE TEMP MACRO nb_check(model, source, partial := false) AS TABLE
WITH
_nb_stored AS (FROM query_table(model)),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_used AS (
  SELECT f.position, f.feature, f.kind, c.name
  FROM _nb_features('_nb_model', '_nb_value_list') f LEFT JOIN _nb_schema(source) c ON lower(c.name) = lower(f.feature)
  WHERE f.kind <> 'ignored'
),
_nb_all_present AS (
  SELECT coalesce(error('The rows have no column ' || _nb_listed(list(f.feature ORDER BY f.position))
    || '. Their columns are ' || (SELECT _nb_listed(list(c.name ORDER BY c.position)) FROM _nb_schema(source) c)
    || '. Rename it, or pass partial := true to treat it as missing.'), true) AS present
  FROM _nb_used f WHERE f.name IS NULL AND NOT partial
),
_nb_given AS MATERIALIZED (
  SELECT c.name, c.value, count(*) AS n
  FROM (SELECT _nb_text(COLUMNS(*)), '' AS _nb_row FROM query_table(source))
    UNPIVOT INCLUDE NULLS (value FOR name IN (COLUMNS(*))) c
  WHERE c.name IN (SELECT f.name FROM _nb_used f UNION ALL SELECT '_nb_row')
  GROUP BY ALL
),
_nb_known_texts AS (
  SELECT DISTINCT w.feature, w.value
  FROM (SELECT f.feature, g.value, unnest(_nb_single_words(g.value)) AS word
        FROM _nb_given g JOIN _nb_used f ON f.name = g.name AND f.kind = 'text') w
  SEMI JOIN (SELECT v.feature, unnest(string_split(v.word, ' ')) AS word FROM _nb_vocabulary('_nb_model') v) v
    ON v.feature = w.feature AND v.word = w.word
),
_nb_outcomes AS (
  SELECT g.feature, g.n, CASE
    WHEN v.key IS NOT NULL OR t.value IS NOT NULL THEN 'used'
    WHEN _nb_is_missing(g.value) THEN 'missing'
    WHEN g.kind IN ('numeric', 'binned') AND _nb_parse_number(g.value) IS NOT NULL THEN 'used'
    ELSE 'unseen' END AS status
  FROM (
    SELECT f.feature, f.kind, g.value, g.n,
      if(f.kind = 'categorical', _nb_key(g.value, s.case_sensitive), NULL) AS key
    FROM _nb_given g JOIN _nb_used f ON f.name = g.name, _nb_settings('_nb_model') s) g
  LEFT JOIN _nb_value_matches('_nb_value_list') v ON v.feature = g.feature AND v.key = g.key
  LEFT JOIN _nb_known_texts t ON t.feature = g.feature AND t.value = g.value
)
SELECT f.feature, size.n, (size.n - coalesce(sum(o.n) FILTER (o.status <> 'missing'), 0))::BIGINT AS missing,
  coalesce(sum(o.n) FILTER (o.status = 'unseen'), 0)::BIGINT AS unseen
FROM _nb_used f LEFT JOIN _nb_outcomes o ON o.feature = f.feature,
  (SELECT coalesce(max(g.n), 0) AS n FROM _nb_given g WHERE g.name = '_nb_row') size
WHERE (FROM _nb_all_present)
GROUP BY f.position, f.feature, size.n
ORDER BY f.position;
