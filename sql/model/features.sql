-- What became of each column.

-- `position, feature, kind, n, missing, note`. A feature with nothing to say reads as ignored,
-- though the model keeps its statistics, which a merge may add to.
CREATE OR REPLACE TEMP MACRO _nb_features(model, categories) AS TABLE
WITH
_nb_held AS (
  SELECT m.feature, sum(m.n) FILTER (m.section IN ('count', 'bin', 'moments', 'documents')) AS n,
    max(m.squares) = 0 AND min(m.mean) = max(m.mean) AS flat, count(*) FILTER (m.section = 'edge') AS edges
  FROM query_table(model) m GROUP BY m.feature
),
_nb_merges AS (
  SELECT v.feature, list(format('{} with ''{}''', _nb_listed(v.spellings[2:]), v.value) ORDER BY v.index) AS merges
  FROM query_table(categories) v WHERE len(v.spellings) > 1 GROUP BY v.feature
),
_nb_idle AS (
  SELECT f.position, f.feature, f.value AS kind, f.detail, h.n, h.edges, CASE
    WHEN f.value = 'ignored' THEN f.detail
    WHEN h.n IS NULL THEN 'no values'
    WHEN h.flat THEN 'the same number in every row'
    WHEN f.value = 'text' AND f.feature NOT IN (SELECT v.feature FROM _nb_vocabulary(model) v) THEN 'no words'
  END AS reason
  FROM query_table(model) f JOIN _nb_held h ON h.feature = f.feature
  WHERE f.section = 'feature'
)
SELECT f.position, f.feature, if(f.reason IS NULL, f.kind, 'ignored') AS kind,
  if(f.kind = 'ignored', NULL, coalesce(f.n, 0)) AS n,
  if(f.kind = 'ignored', NULL, greatest(round(c.n - coalesce(f.n, 0), 6), 0)) AS missing,
  coalesce(f.reason, concat_ws('; ', f.detail,
    if(f.kind = 'binned', if(f.edges = 0, 'no cut tells the classes apart', f.edges + 1 || ' bins'), NULL),
    'merged ' || array_to_string(g.merges[:3], ', ')
      || if(len(g.merges) > 3, format(' and {} more', len(g.merges) - 3), ''))) AS note
FROM _nb_idle f LEFT JOIN _nb_merges g ON g.feature = f.feature,
  (SELECT sum(m.n) AS n FROM query_table(model) m WHERE m.section = 'class' AND m.class IS NOT NULL) c;

-- `feature, kind, n, missing, note`: each column's role, with the reason.
CREATE OR REPLACE TEMP MACRO nb_features(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_value_list AS (FROM _nb_categories('_nb_model'))
SELECT f.* EXCLUDE (position) FROM _nb_features('_nb_model', '_nb_value_list') f ORDER BY f.position;
