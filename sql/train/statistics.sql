-- From the pass over the rows to a model's statistics, by each column's role.

-- A model's `feature`, `class` and statistics rows, from _nb_scan's result and the table of
-- `position, name, type, role`. Spellings stay apart here, so that models add up exactly.
CREATE OR REPLACE TEMP MACRO _nb_statistics_rows(
  scan, columns, case_sensitive, text_model, ngrams, vocabulary, edges, any_binned
) AS TABLE
WITH
-- There may be millions of these, so they are picked by lists of names, never copied or joined.
_nb_cells AS NOT MATERIALIZED (FROM query_table(scan) s WHERE s.name IS NOT NULL),
_nb_groups AS MATERIALIZED (
  SELECT s.class, s.n, s.rows, s.moments FROM query_table(scan) s WHERE s.name IS NULL
),
-- Numbers come as moments, or as counted values that each make a group with no spread.
_nb_numbers AS MATERIALIZED (
  FROM (SELECT g.class, g.n / g.rows AS weight, unnest(g.moments, recursive := true) FROM _nb_groups g) m
  WHERE m.rows > 0
  UNION ALL
  SELECT v.class, v.n / v.rows, v.name, v.rows, v.x * v.rows, 0, v.x, v.x
  FROM (
    SELECT v.*, _nb_number(v.value, v.name) AS x
    FROM _nb_cells v
    WHERE list_contains((
      SELECT list(c.name) FROM query_table(columns) c
      WHERE c.role IN ('numeric', 'binned') OR _nb_need(c.name, c.type, c.role) = 'moments'), v.name)) v
),
_nb_labels AS (FROM _nb_label_profile(scan)),
_nb_kinds AS MATERIALIZED (
  FROM _nb_roles(columns, '_nb_labels', '_nb_numbers', '_nb_groups')
),
_nb_used_cells AS NOT MATERIALIZED (
  SELECT v.name AS feature, v.class, v.value, v.n, v.rows FROM _nb_cells v
  WHERE NOT list_contains((SELECT coalesce(list(DISTINCT g.class), []) FROM _nb_groups g WHERE _nb_is_missing(g.class)), v.class)
),
_nb_used_numbers AS (
  SELECT x.name AS feature, k.kind, x.class, x.rows * x.weight AS n, x.total * x.weight AS total,
    if(x.low = x.high, x.low, x.total / x.rows) AS mean,
    if(x.low = x.high, 0, x.variance * x.rows * x.weight) AS squares, x.weight, x.rows - x.total AS zeros
  FROM _nb_numbers x JOIN _nb_kinds k ON k.name = x.name
  WHERE x.weight > 0 AND NOT _nb_is_missing(x.class)
),
_nb_members AS (
  SELECT m.name, m.role, unnest(m.members) AS value, generate_subscripts(m.members, 1) AS position
  FROM (SELECT c.name, c.role, _nb_members(c.type) AS members FROM query_table(columns) c) m
),
_nb_counts AS (
  SELECT v.feature, v.class, v.value, v.n FROM _nb_used_cells v
  WHERE list_contains((
    SELECT list(k.name) FROM _nb_kinds k ANTI JOIN _nb_numbers x ON x.name = k.name
    WHERE k.kind = 'categorical'), v.feature)
  UNION ALL
  SELECT x.feature, x.class, unnest(['0', '1']), unnest([sum(x.zeros * x.weight), sum(x.total)])
  FROM _nb_used_numbers x WHERE x.kind = 'categorical' GROUP BY x.feature, x.class
),
_nb_gaussian_groups AS (FROM _nb_used_numbers x WHERE x.kind = 'numeric'),
_nb_to_bin AS (SELECT x.feature, x.class, x.mean AS x, x.n FROM _nb_used_numbers x WHERE x.kind = 'binned'),
_nb_documents AS NOT MATERIALIZED (
  FROM _nb_used_cells v
  WHERE list_contains((SELECT list(k.name) FROM _nb_kinds k WHERE k.kind = 'text'), v.feature)
),
_nb_given_edges AS (SELECT unnest(map_entries(edges::MAP(VARCHAR, DOUBLE[])), recursive := true)),
_nb_listed_words AS (FROM _nb_vocabulary_rows(vocabulary, ngrams))
FROM _nb_layout()
UNION ALL BY NAME
SELECT 'feature' AS section, k.name AS feature, k.kind AS value, k.position, k.note AS detail FROM _nb_kinds k
UNION ALL BY NAME
SELECT 'class' AS section, c.class, c.n, m.position
FROM (SELECT CASE WHEN NOT _nb_is_missing(g.class) THEN g.class END AS class, sum(g.n) AS n
      FROM _nb_groups g WHERE g.n > 0 GROUP BY ALL) c
LEFT JOIN _nb_members m ON m.role = 'target' AND m.value = c.class::VARCHAR
UNION ALL BY NAME
SELECT 'count' AS section, v.feature, v.value, v.class, v.n, m.position
FROM _nb_counts v LEFT JOIN _nb_members m ON m.name = v.feature AND m.value = v.value
WHERE v.n > 0
UNION ALL BY NAME
SELECT 'moments' AS section, p.* FROM _nb_pool('_nb_gaussian_groups') p
UNION ALL BY NAME
SELECT 'documents' AS section, d.feature, d.class, sum(d.n) AS n
FROM _nb_documents d WHERE d.rows > 0 GROUP BY ALL
UNION ALL BY NAME
SELECT 'word' AS section, w.feature, w.word AS value, w.class, w.n
FROM _nb_count_words('_nb_documents', text_model, ngrams) w
WHERE vocabulary IS NULL OR w.word IN (SELECT v.value FROM _nb_listed_words v)
UNION ALL BY NAME
FROM _nb_listed_words
UNION ALL BY NAME
-- Only a model with bins pays for planning their recursive query.
FROM query(if(any_binned,
  'FROM _nb_bin_rows(''_nb_to_bin'', ''_nb_kinds'', ''_nb_given_edges'', '
    || case_sensitive::BOOLEAN || ')',
  'FROM _nb_layout()'));
