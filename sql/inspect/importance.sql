-- How much each feature says about the class, in bits. See docs/evaluation.md.

-- `feature, cell, class_index, n`: a numeric feature's rows, spread along its curves. Every class
-- adds points to one grid, so that a narrow curve shows beside a wide one.
CREATE OR REPLACE TEMP MACRO _nb_spread_rows(curves) AS TABLE
WITH
_nb_points AS (
  SELECT p.feature, p.x,
    coalesce(lead(p.x) OVER rising, p.x) - coalesce(lag(p.x) OVER rising, p.x) AS width
  FROM (
    SELECT DISTINCT g.feature, g.mean + sqrt(g.variance) * 6 * unnest(range(-g.steps, g.steps + 1)) / g.steps AS x
    FROM (SELECT g.*, greatest(200 // count(*) OVER (PARTITION BY g.feature), 6) AS steps FROM query_table(curves) g) g) p
  WINDOW rising AS (PARTITION BY p.feature ORDER BY p.x)
)
SELECT d.feature, d.x AS cell, d.class_index, d.n * d.mass / sum(d.mass) OVER (PARTITION BY d.feature, d.class_index) AS n
FROM (
  SELECT g.feature, p.x, g.class_index, g.n, p.width * exp(-pow(p.x - g.mean, 2) / g.variance / 2) AS mass
  FROM query_table(curves) g JOIN _nb_points p ON p.feature = g.feature
  WHERE abs(p.x - g.mean) <= 7 * sqrt(g.variance) AND p.width > 0) d;

-- `feature, bits`: the mutual information in a table of `feature, cell, class_index, n`, times its rows.
CREATE OR REPLACE TEMP MACRO _nb_shared_bits(cells) AS TABLE
SELECT t.feature, fsum(t.n * log2(t.n / t.in_cell / (t.in_class / t.in_all))) AS bits
FROM (
  SELECT c.feature, c.n, sum(c.n) OVER (PARTITION BY c.feature, c.cell) AS in_cell,
    sum(c.n) OVER (PARTITION BY c.feature, c.class_index) AS in_class, sum(c.n) OVER (PARTITION BY c.feature) AS in_all
  FROM query_table(cells) c WHERE c.n > 0) t
GROUP BY t.feature;

-- `feature, bits` for each text feature. Documents cannot be listed as values can, so this is a lower
-- bound from how far apart each two classes' rates of words are (their Bhattacharyya distance).
CREATE OR REPLACE TEMP MACRO _nb_text_bits(model, classes) AS TABLE
WITH
_nb_texts AS (
  SELECT m.feature, m.class_index, sum(m.n) AS n FROM _nb_by_class(model, classes, 'documents') m GROUP BY ALL
),
_nb_word_rates AS (
  SELECT m.feature, v.index, m.class_index, sum(m.n) / t.n AS rate, sum(m.n) / t.n / t.n AS noise
  FROM _nb_by_class(model, classes, 'word') m
  JOIN _nb_vocabulary(model) v ON v.feature = m.feature AND v.word = m.value
  JOIN _nb_texts t ON t.feature = m.feature AND t.class_index = m.class_index
  WHERE m.n > 0
  GROUP BY m.feature, v.index, m.class_index, t.n
),
-- Each word adds (a - b)^2 / 4(a + b), less its sampling noise: so a word seen once adds nothing.
-- The sum is first taken as if the other class never used the word, then put right where it does.
_nb_alone AS (
  SELECT t.feature, t.class_index, t.n, coalesce(sum(w.rate - w.noise / w.rate), 0) AS distance
  FROM _nb_texts t LEFT JOIN _nb_word_rates w ON w.feature = t.feature AND w.class_index = t.class_index
  GROUP BY ALL
),
_nb_in_common AS (
  SELECT a.feature, a.class_index, b.class_index AS other,
    sum((pow(a.rate - b.rate, 2) - a.noise - b.noise) / (a.rate + b.rate)
      - (a.rate - a.noise / a.rate) - (b.rate - b.noise / b.rate)) AS distance
  FROM _nb_word_rates a JOIN _nb_word_rates b ON b.feature = a.feature AND b.index = a.index
  GROUP BY ALL
),
_nb_overlaps AS (
  SELECT a.feature, a.class_index, a.n, sum(b.n * if(a.class_index = b.class_index, 1,
    exp(-greatest(a.distance + b.distance + coalesce(s.distance, 0), 0) / 4))) / sum(b.n) AS overlap
  FROM _nb_alone a JOIN _nb_alone b ON b.feature = a.feature
  LEFT JOIN _nb_in_common s ON s.feature = a.feature AND s.class_index = a.class_index AND s.other = b.class_index
  GROUP BY ALL
)
SELECT o.feature, -fsum(o.n * log2(o.overlap)) AS bits FROM _nb_overlaps o GROUP BY o.feature;

-- `feature, information`: bits about the class per training row, largest first.
CREATE OR REPLACE TEMP MACRO nb_importance(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_fitted AS (
  SELECT g.*, bool_and(g.note IS NOT DISTINCT FROM 'no spread: overall variance') OVER (PARTITION BY g.feature) AS flat
  FROM _nb_curves('_nb_model', '_nb_class_list') g WHERE g.n > 0
),
_nb_bell_curves AS (FROM _nb_fitted g WHERE NOT g.flat),
_nb_joint AS (
  SELECT l.feature, l.index AS cell, l.class_index, l.n
  FROM _nb_likelihoods('_nb_model', '_nb_class_list', '_nb_value_list') l
  UNION ALL
  FROM _nb_spread_rows('_nb_bell_curves')
  UNION ALL
  -- With one number per class, the numbers are labels, and a borrowed variance would hide that.
  SELECT g.feature, g.mean, g.class_index, g.n FROM _nb_fitted g WHERE g.flat
),
_nb_feature_bits AS (
  FROM _nb_shared_bits('_nb_joint') UNION ALL FROM _nb_text_bits('_nb_model', '_nb_class_list')
)
-- Rounded, so that the order of adding cannot reorder equal features.
SELECT f.feature, round(greatest(b.bits, 0) / (SELECT sum(c.n) FROM _nb_class_list c), 12) AS information
FROM _nb_features('_nb_model', '_nb_value_list') f LEFT JOIN _nb_feature_bits b ON b.feature = f.feature
WHERE f.kind <> 'ignored'
ORDER BY information DESC, f.position;
