-- Pairs: how many times as common two values are together as they would be apart.

-- `feature, axis, source, names, gaps, edges, bandwidth` for both axes of each pair that has rows. A
-- binned axis has the pair's own edges; a categorical one has its column's values, and no edges.
CREATE OR REPLACE TEMP MACRO _nb_axes(terms, value_names) AS TABLE
SELECT s.feature, s.axis, s.source,
  if(own.kind = 'binned', _nb_with_gap(_nb_bin_names(s.edges, own.whole), own.gaps), p.names) AS names, own.gaps,
  if(own.kind = 'binned', s.edges, NULL) AS edges, if(own.kind = 'binned', s.bandwidth, NULL) AS bandwidth
FROM (
  SELECT t.feature, t.bandwidth, unnest([1, 2]) AS axis, unnest([t.source, t.second]) AS source,
    unnest([t.edges, t.second_edges]) AS edges
  FROM query_table(terms) t WHERE t.kind = 'pair' AND t.n IS NOT NULL) s
JOIN query_table(terms) own ON own.feature = s.source
JOIN query_table(value_names) p ON p.feature = s.source;

-- `feature, index, other, class_index, n`: the `joint` rows by their position on each axis.
CREATE OR REPLACE TEMP MACRO _nb_joint_counts(model, classes, categories, axes) AS TABLE
WITH
_nb_joint_rows AS (FROM _nb_by_class(model, classes, ['joint'])),
_nb_coded AS (
  SELECT c.feature, c.axis, c.cell, CASE
    WHEN c.cell IS NULL THEN if(s.gaps, len(s.names) - 1, NULL)
    WHEN s.edges IS NULL THEN v.index
    ELSE try_cast(c.cell AS BIGINT) END AS index
  FROM (
    SELECT c.*, _nb_key(c.cell, s.case_sensitive) AS key
    FROM (SELECT DISTINCT j.feature, unnest([1, 2]) AS axis, unnest([j.value, j.detail]) AS cell FROM _nb_joint_rows j) c,
      _nb_settings(model) s) c
  JOIN query_table(axes) s ON s.feature = c.feature AND s.axis = c.axis
  LEFT JOIN _nb_value_matches(categories) v ON v.feature = s.source AND v.key = c.key
)
SELECT j.feature, a.index, b.index AS other, j.class_index, sum(j.n) AS n
FROM _nb_joint_rows j
JOIN _nb_coded a ON a.feature = j.feature AND a.axis = 1 AND a.cell IS NOT DISTINCT FROM j.value
JOIN _nb_coded b ON b.feature = j.feature AND b.axis = 2 AND b.cell IS NOT DISTINCT FROM j.detail
WHERE a.index + b.index IS NOT NULL
GROUP BY ALL;

-- `feature, index, value, class_index, n, total, k, smoothed, probability` for every two values and
-- class. `total` is the count to expect if the two columns were independent within the class.
CREATE OR REPLACE TEMP MACRO _nb_pair_likelihoods(model, classes, categories, axes) AS TABLE
WITH
_nb_together AS (FROM _nb_joint_counts(model, classes, categories, axes)),
_nb_axis_values AS (
  SELECT p.* EXCLUDE (bins), if(p.index < p.bins, p.width, NULL) AS bandwidth
  FROM (
    SELECT s.feature, s.axis, len(s.names) AS k, len(s.edges) + 1 AS bins, s.bandwidth AS width,
      unnest(range(len(s.names))) AS index, unnest(s.names) AS value
    FROM query_table(axes) s) p
),
_nb_along_first AS (
  SELECT j.*, p.bandwidth
  FROM _nb_together j JOIN _nb_axis_values p ON p.feature = j.feature AND p.axis = 1 AND p.index = j.index
),
_nb_along_second AS (
  SELECT j.feature, j.other AS index, j.index AS other, j.class_index, j.n, p.bandwidth
  FROM _nb_shared_out('_nb_along_first') j
  JOIN _nb_axis_values p ON p.feature = j.feature AND p.axis = 2 AND p.index = j.other
),
_nb_two_way AS (
  SELECT a.feature, a.index * b.k + b.index AS index, a.value || ' × ' || b.value AS value, c.class_index,
    coalesce(j.n, 0) AS n, coalesce(m.n, 0) AS counted, coalesce(a.width, b.width) IS NOT NULL AS is_smoothed,
    coalesce(sum(m.n) OVER (PARTITION BY a.feature, c.class_index, a.index)
      * sum(m.n) OVER (PARTITION BY a.feature, c.class_index, b.index)
      / sum(m.n) OVER (PARTITION BY a.feature, c.class_index), 0) AS total
  FROM _nb_axis_values a JOIN _nb_axis_values b ON b.feature = a.feature AND a.axis = 1 AND b.axis = 2
  CROSS JOIN query_table(classes) c
  LEFT JOIN _nb_together j ON j.feature = a.feature AND j.index = a.index AND j.other = b.index AND j.class_index = c.class_index
  LEFT JOIN _nb_shared_out('_nb_along_second') m
    ON m.feature = a.feature AND m.other = a.index AND m.index = b.index AND m.class_index = c.class_index
)
SELECT t.feature, t.index, t.value, t.class_index, t.n, t.total, 1 AS k, if(t.is_smoothed, t.counted, NULL) AS smoothed,
  t.alpha, _nb_smooth(t.counted, t.total, 1, t.alpha) AS probability
FROM (
  SELECT t.*, _nb_pseudo_count(s.alpha, s.smoothing, avg(t.n) OVER (PARTITION BY t.feature, t.class_index),
    avg(t.n) OVER (PARTITION BY t.feature)) AS alpha
  FROM _nb_two_way t, _nb_settings(model) s) t;
