-- Cross-validation: every fold's model from one count of the rows.

-- The models of the folds from `first` up to `last`, as one model whose features are named
-- '<fold> <feature>'. Smoothing, vocabulary and edges are per feature, so no fold sees another's.
-- `counted` is a model of the rows with `fold` beside `class`, and with the features in `binned`
-- (a table of `feature, edges`; NULL edges are to be learnt) counted as categories.
CREATE OR REPLACE TEMP MACRO _nb_fold_models(counted, binned, classes, first, last, any_binned) AS TABLE
WITH
_nb_folds AS (SELECT unnest(range(first, last)) AS fold),
_nb_others AS (
  SELECT m.* REPLACE (f.fold || ' ' || m.feature AS feature)
  FROM query_table(counted) m JOIN _nb_folds f ON f.fold <> m.fold
  WHERE m.feature IS NOT NULL
),
_nb_added AS (FROM _nb_add_up('_nb_others')),
_nb_fold_bins AS (
  SELECT f.fold || ' ' || b.feature AS name, b.edges::DOUBLE[] AS edges FROM query_table(binned) b, _nb_folds f
),
_nb_fold_numbers AS (
  SELECT m.feature, m.class, _nb_number(m.value, m.feature) AS x, m.n
  FROM _nb_added m SEMI JOIN _nb_fold_bins b ON b.name = m.feature
),
_nb_fold_edges AS (SELECT b.name AS key, b.edges AS value FROM _nb_fold_bins b WHERE b.edges IS NOT NULL),
_nb_fold_rows AS MATERIALIZED (
  SELECT DISTINCT m.section, m.value, m.detail FROM query_table(counted) m WHERE m.section IN ('setting', 'vocabulary')
  UNION ALL BY NAME
  SELECT 'class' AS section, unnest(range(classes)) AS class, 1 AS n
  UNION ALL BY NAME
  SELECT 'feature' AS section, f.fold || ' ' || m.feature AS feature, row_number() OVER () AS position,
    if(m.feature IN (SELECT b.feature FROM query_table(binned) b), 'binned', m.value) AS value
  FROM (SELECT DISTINCT m.feature, m.value FROM query_table(counted) m WHERE m.section = 'feature') m, _nb_folds f
  UNION ALL BY NAME
  FROM _nb_added m ANTI JOIN _nb_fold_bins b ON b.name = m.feature
  UNION ALL BY NAME
  FROM query(if(any_binned,
    'FROM _nb_bin_rows(''_nb_fold_numbers'', ''_nb_fold_bins'', ''_nb_fold_edges'', true)', 'FROM _nb_layout()'))
),
_nb_faults AS (SELECT NULL::VARCHAR AS fault)
FROM _nb_seal('_nb_fold_rows', '_nb_faults');
