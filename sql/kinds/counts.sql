-- Categories, bins and dates: from counts to likelihoods.

-- The Laplace correction. With no rows and no alpha, all k values are as likely.
CREATE OR REPLACE TEMP MACRO _nb_smooth(n, total, k, alpha) AS
  if(total + alpha * k = 0, 1 / k, (n + alpha) / (total + alpha * k));

-- What is added to each count of a class that has `total` in a table, where the mean over the classes is
-- `mean_total`. Under 'prior' smoothing, the classes share the pseudo-counts by their size: the m-estimate.
CREATE OR REPLACE TEMP MACRO _nb_pseudo_count(alpha, smoothing, total, mean_total) AS
  if(smoothing = 'prior' AND mean_total > 0, alpha * total / mean_total, alpha);

-- A list of values, with the missing one last if gaps are counted.
CREATE OR REPLACE TEMP MACRO _nb_with_gap(names, gaps) AS names || if(gaps, ['(missing)'], []);

-- `feature, names, gaps, given`: the values of each feature's count table, in order.
CREATE OR REPLACE TEMP MACRO _nb_value_names(terms, categories) AS TABLE
SELECT t.feature, _nb_with_gap(if(t.kind = 'binned', _nb_bin_names(t.edges, t.whole),
  [coalesce(_nb_part_name(t.part, _nb_name), _nb_name) FOR _nb_name IN v.names]), t.gaps) AS names, t.gaps, t.given
FROM query_table(terms) t
LEFT JOIN (SELECT v.feature, list(v.value ORDER BY v.index ASC) AS names FROM query_table(categories) v GROUP BY ALL) v
  ON v.feature = t.feature
WHERE t.kind = 'binned' OR v.names IS NOT NULL;

-- `feature, index, class_index, n`, where there are rows. The missing value has the class's rows that
-- no other value has.
CREATE OR REPLACE TEMP MACRO _nb_counted(model, classes, categories, value_names) AS TABLE
WITH _nb_seen AS (
  SELECT m.feature, coalesce(v.index, m.position) AS index, m.class_index, sum(m.n) AS n
  FROM _nb_by_class(model, classes, ['count', 'given', 'bin']) m
  LEFT JOIN (SELECT c.feature, c.index, unnest(c.stored) AS value FROM query_table(categories) c) v
    ON v.feature = m.feature AND v.value = m.value
  WHERE m.mean IS NULL
  GROUP BY ALL
)
FROM _nb_seen
UNION ALL
SELECT p.feature, p.index, c.class_index, _nb_rest(c.n, coalesce(sum(o.n), 0))
FROM (SELECT p.feature, len(p.names) - 1 AS index FROM query_table(value_names) p WHERE p.gaps) p
CROSS JOIN query_table(classes) c
LEFT JOIN _nb_seen o ON o.feature = p.feature AND o.class_index = c.class_index
GROUP BY p.feature, p.index, c.class_index, c.n;

-- `feature, index, value, class_index, n, total, k, alpha, smoothed, probability` for every value and
-- class, before any bins are smoothed. A given probability is a count out of 1.
CREATE OR REPLACE TEMP MACRO _nb_likelihoods(model, classes, categories, value_names) AS TABLE
SELECT g.*, NULL::DOUBLE AS smoothed, _nb_smooth(g.n, g.total, g.k, g.alpha) AS probability
FROM (
  SELECT v.feature, v.index, v.value, c.class_index, coalesce(o.n, 0) AS n,
    if(v.given, 1, coalesce(sum(o.n) OVER (PARTITION BY v.feature, c.class_index), 0)) AS total, v.k,
    _nb_pseudo_count(c.alpha, c.smoothing, total, sum(o.n) OVER (PARTITION BY v.feature) / c.width) AS alpha
  FROM (
    SELECT p.feature, p.given, len(p.names) AS k, unnest(range(len(p.names))) AS index, unnest(p.names) AS value
    FROM query_table(value_names) p) v
  CROSS JOIN (SELECT c.class_index, s.alpha, s.smoothing, count(*) OVER () AS width FROM query_table(classes) c, _nb_settings(model) s) c
  LEFT JOIN _nb_counted(model, classes, categories, value_names) o
    ON o.feature = v.feature AND o.index = v.index AND o.class_index = c.class_index) g;

-- The same for every count table as it is used in scoring, smoothed bins and pairs included.
CREATE OR REPLACE TEMP MACRO _nb_count_tables(model, classes, terms, categories) AS TABLE
WITH
_nb_name_list AS (FROM _nb_value_names(terms, categories)),
_nb_singles AS (FROM _nb_likelihoods(model, classes, categories, '_nb_name_list')),
_nb_axis_list AS (FROM _nb_axes(terms, '_nb_name_list'))
FROM _nb_smoothed('_nb_singles', terms)
UNION ALL BY NAME
FROM _nb_pair_likelihoods(model, classes, categories, '_nb_axis_list');

-- `feature, value, class, n, total, k, probability, smoothed, alpha`: the lecture's count tables, zeros
-- included. Where there is a `smoothed` count, the probability is made from it instead of `n`.
CREATE OR REPLACE TEMP MACRO nb_counts(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model'))
SELECT _nb_plain(l.feature) AS feature, _nb_plain(l.value) AS value, c.class, l.n, l.total, l.k, l.probability, l.smoothed,
  l.alpha
FROM _nb_count_tables('_nb_model', '_nb_class_list', '_nb_term_list', '_nb_value_list') l
JOIN _nb_term_list t ON t.feature = l.feature
JOIN _nb_class_list c ON c.class_index = l.class_index
ORDER BY t.position ASC, l.index ASC, l.class_index ASC;
