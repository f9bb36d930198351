-- From the pass over the rows to a model's statistics, by each column's role.

-- A model's `feature`, `class` and statistics rows, from _nb_scan's result and the table of
-- `position, name, type, role`. Spellings stay apart here, so that models add up exactly.
CREATE OR REPLACE TEMP MACRO _nb_statistics_rows(
  scan, columns, case_sensitive, text_model, ngrams, vocabulary, edges, any_binned
) AS TABLE
WITH
_nb_cells AS MATERIALIZED (
  SELECT s.name, s.class, s.value, s.n, s.rows
  FROM query_table(scan) s WHERE s.name IS NOT NULL AND s.n > 0 AND NOT _nb_is_missing(s.value)
),
_nb_groups AS MATERIALIZED (
  SELECT s.class, s.n, s.rows, s.moments FROM query_table(scan) s WHERE s.name IS NULL
),
_nb_class_counts AS (
  SELECT g.class, sum(g.n) AS n FROM _nb_groups g WHERE g.n > 0 AND NOT _nb_is_missing(g.class) GROUP BY g.class
),
-- Numbers come as moments, or as counted values that each make a group with no spread.
_nb_numbers AS MATERIALIZED (
  FROM (SELECT g.class, g.n / g.rows AS weight, unnest(g.moments, recursive := true) FROM _nb_groups g) m
  WHERE m.rows > 0
  UNION ALL
  SELECT v.class, v.n / v.rows, v.name, v.rows, v.x * v.rows, 0, v.x, v.x
  FROM (
    SELECT v.*, _nb_number(v.value, v.name) AS x
    FROM _nb_cells v SEMI JOIN query_table(columns) c ON c.name = v.name
      AND (c.role IN ('numeric', 'binned') OR _nb_need(c.name, c.type, c.role) = 'moments')) v
),
_nb_labels AS (FROM _nb_label_profile('_nb_cells')),
_nb_kinds AS MATERIALIZED (
  FROM _nb_roles(columns, '_nb_labels', '_nb_numbers', '_nb_groups')
),
_nb_used_cells AS NOT MATERIALIZED (
  SELECT v.name AS feature, k.kind, v.class, v.value, v.n
  FROM _nb_cells v JOIN _nb_kinds k ON k.name = v.name SEMI JOIN _nb_class_counts c ON c.class = v.class
),
_nb_used_numbers AS (
  SELECT x.name AS feature, k.kind, x.class, x.rows * x.weight AS n, x.total * x.weight AS total,
    if(x.low = x.high, x.low, x.total / x.rows) AS mean,
    if(x.low = x.high, 0, x.variance * x.rows * x.weight) AS squares, x.weight, x.rows - x.total AS zeros
  FROM _nb_numbers x JOIN _nb_kinds k ON k.name = x.name SEMI JOIN _nb_class_counts c ON c.class = x.class
  WHERE x.weight > 0
),
_nb_members AS (
  SELECT m.name, m.role, unnest(m.members) AS value, generate_subscripts(m.members, 1) AS position
  FROM (SELECT c.name, c.role, _nb_members(c.type) AS members FROM query_table(columns) c) m
),
_nb_counts AS (
  SELECT v.feature, v.class, v.value, v.n FROM _nb_used_cells v
  WHERE v.kind = 'categorical' AND v.feature NOT IN (SELECT x.name FROM _nb_numbers x)
  UNION ALL
  SELECT x.feature, x.class, unnest(['0', '1']), unnest([x.zeros * x.weight, x.total])
  FROM _nb_used_numbers x WHERE x.kind = 'categorical'
),
_nb_gaussian_groups AS (FROM _nb_used_numbers x WHERE x.kind = 'numeric'),
_nb_to_bin AS (SELECT x.feature, x.class, x.mean AS x, x.n FROM _nb_used_numbers x WHERE x.kind = 'binned'),
_nb_documents AS NOT MATERIALIZED (FROM _nb_used_cells v WHERE v.kind = 'text'),
_nb_given_edges AS (SELECT unnest(map_entries(edges::MAP(VARCHAR, DOUBLE[])), recursive := true)),
_nb_listed_words AS (FROM _nb_vocabulary_rows(vocabulary, ngrams))
FROM _nb_layout()
UNION ALL BY NAME
SELECT 'feature' AS section, k.name AS feature, k.kind AS value, k.position, k.note AS detail FROM _nb_kinds k
UNION ALL BY NAME
SELECT 'class' AS section, c.class, c.n, m.position
FROM _nb_class_counts c LEFT JOIN _nb_members m ON m.role = 'target' AND m.value = c.class::VARCHAR
UNION ALL BY NAME
SELECT 'class' AS section, sum(g.n) AS n FROM _nb_groups g WHERE _nb_is_missing(g.class) HAVING sum(g.n) > 0
UNION ALL BY NAME
SELECT 'count' AS section, v.feature, v.value, v.class, sum(v.n) AS n, m.position
FROM _nb_counts v LEFT JOIN _nb_members m ON m.name = v.feature AND m.value = v.value
WHERE v.n > 0 GROUP BY ALL
UNION ALL BY NAME
SELECT 'moments' AS section, p.* FROM _nb_pool('_nb_gaussian_groups') p
UNION ALL BY NAME
SELECT 'documents' AS section, d.feature, d.class, sum(d.n) AS n FROM _nb_documents d GROUP BY ALL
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
