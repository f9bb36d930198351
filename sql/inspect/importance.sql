-- How much each feature says about the class, in bits. See docs/evaluation.md.

-- `feature, cell, class_index, n`: a number's rows, spread along normal curves about each class's
-- mean. The curves share the pooled variance, since one outlier widens its own class's curve, and
-- the widths alone would then seem to tell the classes apart. With no spread, numbers are labels.
CREATE OR REPLACE TEMP MACRO _nb_spread_rows(moments) AS TABLE
WITH
_nb_centres AS (
  SELECT m.feature, m.class_index, m.n, m.mean, m.mean - min(m.mean) OVER (PARTITION BY m.feature) AS distance,
    sqrt(sum(m.squares) OVER (PARTITION BY m.feature)
      / greatest(sum(greatest(m.n - 1, 0)) OVER (PARTITION BY m.feature), 1)) AS stddev
  FROM query_table(moments) m
)
-- Cells are half a standard deviation wide, and each class reaches six of those to either side.
SELECT g.feature, round(g.centre) + s.step AS cell, g.class_index,
  g.n * exp(-pow(round(g.centre) - g.centre + s.step, 2) / 8) / sqrt(8 * pi()) AS n
FROM (SELECT c.*, 2 * c.distance / c.stddev AS centre FROM _nb_centres c WHERE c.stddev > 0) g, range(-12, 13) s(step)
UNION ALL
SELECT c.feature, c.mean, c.class_index, c.n FROM _nb_centres c WHERE c.stddev = 0;

-- `feature, bits`: the mutual information in a table of `feature, cell, class_index, n`, times its rows.
CREATE OR REPLACE TEMP MACRO _nb_shared_bits(cells) AS TABLE
SELECT t.feature, fsum(if(t.margins = 1, -1, 1) * t.n * log2(t.n)) AS bits
FROM (
  SELECT c.feature, bit_count(grouping(c.cell, c.class_index)) AS margins, sum(c.n) AS n
  FROM query_table(cells) c WHERE c.n > 0 GROUP BY c.feature, CUBE (c.cell, c.class_index)) t
GROUP BY t.feature;

-- The mean of n ln(n / mean), where n is binomial: how far chance lifts one cell of a mutual information.
-- Past a mean of 20 it is close to its limit, which is Miller and Madow's correction.
CREATE OR REPLACE TEMP MACRO _nb_chance_in_cell(size, p) AS if(size * p > 20, (1 - p) / 2, size * p * list_sum([
  ln((_nb_k + 1) / (size * p))
    * exp(lgamma(size) - lgamma(_nb_k + 1) - lgamma(size - _nb_k) + _nb_k * ln(p) + (size - 1 - _nb_k) * ln(1 - p))
  FOR _nb_k IN range(least(size, 10 + 3 * size * p)::BIGINT)]));

-- `feature, bits`: what _nb_shared_bits would give on average if the classes were dealt at random.
CREATE OR REPLACE TEMP MACRO _nb_chance_bits(cells) AS TABLE
WITH
_nb_cell_sizes AS (
  SELECT s.feature, greatest(round(s.n), 1) AS size, count(*) AS cells
  FROM (SELECT c.feature, sum(c.n) AS n FROM query_table(cells) c WHERE c.n > 0 GROUP BY c.feature, c.cell) s
  GROUP BY ALL
  UNION ALL
  -- The classes' own totals vary by chance too, which is no information.
  SELECT c.feature, greatest(round(sum(c.n)), 1), -1 FROM query_table(cells) c GROUP BY c.feature
),
_nb_class_shares AS (
  SELECT c.feature, sum(c.n) / sum(sum(c.n)) OVER (PARTITION BY c.feature) AS p
  FROM query_table(cells) c WHERE c.n > 0 GROUP BY c.feature, c.class_index
)
SELECT s.feature, fsum(s.cells * _nb_chance_in_cell(s.size, c.p)) / ln(2) AS bits
FROM _nb_cell_sizes s JOIN _nb_class_shares c ON c.feature = s.feature WHERE c.p < 1 GROUP BY s.feature;

-- `feature, bits` for each text feature. Documents cannot be listed as values can, so this is an
-- estimate from how far each class's rates of words are from the rest's (their Bhattacharyya distance).
CREATE OR REPLACE TEMP MACRO _nb_text_bits(model, classes, vocabulary) AS TABLE
WITH
_nb_texts AS (
  SELECT m.feature, m.class_index, sum(m.n) AS n, sum(sum(m.n)) OVER (PARTITION BY m.feature) - sum(m.n) AS rest
  FROM _nb_by_class(model, classes, ['documents']) m GROUP BY m.feature, m.class_index
),
_nb_word_uses AS (
  SELECT m.feature, v.index, m.class_index, sum(m.n) AS n, sum(sum(m.n)) OVER (PARTITION BY m.feature, v.index) AS in_all
  FROM _nb_by_class(model, classes, ['word']) m
  JOIN query_table(vocabulary) v ON v.feature = m.feature AND v.word = m.value
  WHERE m.n > 0 GROUP BY m.feature, v.index, m.class_index
),
_nb_repeats AS (SELECT w.feature, sum(w.n * (1 - 1 / w.in_all)) AS n FROM _nb_word_uses w GROUP BY ALL),
-- Each word adds (a - b)^2 / 4(a + b), less its sampling noise: so a word seen once adds nothing.
-- The sum is first taken as if the class used no word, then put right for those that it does.
_nb_distances AS (
  SELECT t.feature, t.class_index, t.n, t.rest, any_value(r.n) / t.rest + coalesce(sum(
    (pow(w.n / t.n - (w.in_all - w.n) / t.rest, 2) - w.n / t.n / t.n - (w.in_all - w.n) / t.rest / t.rest)
      / (w.n / t.n + (w.in_all - w.n) / t.rest) - (w.in_all - 1) / t.rest), 0) AS distance
  FROM _nb_texts t JOIN _nb_repeats r ON r.feature = t.feature
  LEFT JOIN _nb_word_uses w ON w.feature = t.feature AND w.class_index = t.class_index
  WHERE t.rest > 0 AND t.n > 0
  GROUP BY t.feature, t.class_index, t.n, t.rest
)
SELECT d.feature, -fsum(d.n * log2((d.n + d.rest * exp(-greatest(d.distance, 0) / 4)) / (d.n + d.rest))) AS bits
FROM _nb_distances d GROUP BY d.feature;

-- `feature, information`: bits about the class per training row, less what chance would give, largest
-- first. A pair has what it adds to its two columns, and a feature whose power is below 1 has that share of its bits.
CREATE OR REPLACE TEMP MACRO nb_importance(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_word_list AS (FROM _nb_vocabulary('_nb_model')),
_nb_name_list AS (FROM _nb_value_names('_nb_term_list', '_nb_value_list')),
_nb_axis_list AS (FROM _nb_axes('_nb_term_list', '_nb_name_list')),
-- A given model has no rows, so its priors stand for the shares of a million.
_nb_sizes AS (SELECT c.class_index, if(c.n > 0, c.n, 1e6 * c.prior) AS n FROM _nb_class_list c),
_nb_numbers AS (
  SELECT m.feature, m.class_index, m.n, m.mean, m.squares FROM _nb_moments('_nb_model', '_nb_class_list', '_nb_term_list') m
  UNION ALL
  SELECT m.feature, m.class_index, c.n, m.mean, m.squares * c.n
  FROM _nb_by_class('_nb_model', '_nb_class_list', ['given']) m JOIN _nb_sizes c ON c.class_index = m.class_index
  WHERE m.value IS NULL
),
_nb_cells AS (
  SELECT (o.feature, 0) AS feature, o.index AS cell, o.class_index, o.n * if(t.given, c.n, 1) AS n
  FROM _nb_counted('_nb_model', '_nb_class_list', '_nb_value_list', '_nb_name_list') o
  JOIN _nb_term_list t ON t.feature = o.feature JOIN _nb_sizes c ON c.class_index = o.class_index
  UNION ALL
  -- The values that a problem does not list share the rest of the probability.
  SELECT (m.feature, 0), -1, m.class_index, (1 - sum(m.n)) * c.n
  FROM _nb_by_class('_nb_model', '_nb_class_list', ['given']) m JOIN _nb_sizes c ON c.class_index = m.class_index
  GROUP BY m.feature, m.class_index, c.n
  UNION ALL
  SELECT (j.feature, s.axis), [j.index * 1e7 + j.other, j.index, j.other][s.axis + 1], j.class_index, j.n
  FROM _nb_joint_counts('_nb_model', '_nb_class_list', '_nb_value_list', '_nb_axis_list') j, range(3) s(axis)
),
_nb_curve_cells AS (FROM _nb_spread_rows('_nb_numbers')),
_nb_feature_bits AS (
  SELECT b.feature[1] AS feature, fsum(if(b.feature[2] = 0, b.bits, -b.bits)) AS bits
  FROM (
    FROM _nb_shared_bits('_nb_cells')
    UNION ALL
    SELECT c.feature, -c.bits FROM _nb_chance_bits('_nb_cells') c WHERE EXISTS (FROM _nb_class_list k WHERE k.n > 0)) b
  GROUP BY ALL
  UNION ALL
  FROM _nb_shared_bits('_nb_curve_cells')
  UNION ALL
  -- By chance, each class's mean beyond the first gives half a nat.
  SELECT m.feature, (1 - count(*)) / ln(4) FROM _nb_numbers m
  WHERE m.n > 0 AND EXISTS (FROM _nb_class_list k WHERE k.n > 0) GROUP BY m.feature
  UNION ALL
  FROM _nb_text_bits('_nb_model', '_nb_class_list', '_nb_word_list')
)
-- Rounded, so that the order of adding cannot reorder equal features.
SELECT _nb_plain(f.feature) AS feature,
  round(least(f.power, 1) * greatest(b.bits, 0) / (SELECT sum(c.n) FROM _nb_sizes c), 12) AS information
FROM _nb_roles_of('_nb_term_list', '_nb_value_list', '_nb_word_list') f
LEFT JOIN (SELECT b.feature, fsum(b.bits) AS bits FROM _nb_feature_bits b GROUP BY b.feature) b ON b.feature = f.feature
WHERE f.kind <> 'ignored'
ORDER BY information DESC, f.position ASC;
