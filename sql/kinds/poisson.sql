-- Counts of events: from moments to one Poisson rate per class.

-- The columns of _nb_curves, for the Poisson features whose counts are not all equal. The rate is
-- (sum + alpha) / n, and is the variance too. A class with no counts gets the overall mean.
CREATE OR REPLACE TEMP MACRO _nb_poisson_curves(model, moments, classes) AS TABLE
SELECT o.feature, c.class_index, coalesce(m.n, 0) AS n, coalesce(m.mean, o.mean) AS average,
  average + coalesce(_nb_pseudo_count(s.alpha, s.smoothing, m.n, avg(coalesce(m.n, 0)) OVER (PARTITION BY o.feature)) / m.n, 0) AS rate,
  rate AS variance,
  if(m.n IS NULL, 'no values: overall mean', NULL) AS note
FROM (
  SELECT m.feature, fsum(m.n * m.mean) / sum(m.n) AS mean
  FROM query_table(moments) m WHERE m.kind = 'poisson'
  GROUP BY m.feature HAVING max(m.squares) > 0 OR min(m.mean) < max(m.mean)) o
CROSS JOIN query_table(classes) c CROSS JOIN _nb_settings(model) s
LEFT JOIN query_table(moments) m ON m.feature = o.feature AND m.class_index = c.class_index;
