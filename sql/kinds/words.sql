-- Text: from word counts to likelihoods.

-- `feature, index, word`, in sort order from 0: the listed words, or else those seen `min_count` times.
CREATE OR REPLACE TEMP MACRO _nb_vocabulary(model) AS TABLE
SELECT v.feature, row_number() OVER (PARTITION BY v.feature ORDER BY v.word ASC) - 1 AS index, v.word
FROM (
  SELECT m.feature, m.value AS word
  FROM query_table(model) m, _nb_settings(model) s WHERE m.section = 'word'
  -- The default of 1 keeps every word, even one seen only in rows of fractional weight.
  GROUP BY m.feature, m.value, s.min_count HAVING s.min_count <= 1 OR _nb_rest(s.min_count, sum(m.n)) = 0
  UNION
  SELECT f.feature, m.value
  FROM query_table(model) f LEFT JOIN query_table(model) r ON r.section = 'reads' AND r.feature = f.feature,
    query_table(model) m, _nb_settings(model) s
  WHERE f.section = 'feature' AND f.value = 'text' AND m.section = 'vocabulary'
    -- Under `damped`, words and word pairs have a table each.
    AND (s.text_model <> 'damped' OR contains(m.value, ' ') = (r.detail IS NOT NULL))) v;

-- `feature, index, word, class_index, n, total, k, alpha, counted, out_of, likelihood, probability` for every word
-- and class. `likelihood` is `counted` over `out_of`, smoothed, and `probability` is the word's factor in scoring.
-- Under the complement rule, those are the other classes' counts and the likelihood's reciprocal.
CREATE OR REPLACE TEMP MACRO _nb_word_likelihoods(model, classes, vocabulary) AS TABLE
WITH
_nb_rule AS (
  SELECT s.alpha, s.smoothing, s.text_model NOT IN ('bernoulli', 'presence') AS among_words, s.text_model = 'complement' AS complement
  FROM _nb_settings(model) s
),
_nb_uses AS (
  SELECT m.feature, v.index, m.class_index, sum(m.n) AS n
  FROM _nb_by_class(model, classes, ['word']) m
  JOIN query_table(vocabulary) v ON v.feature = m.feature AND v.word = m.value
  GROUP BY ALL
),
_nb_word_totals AS (
  SELECT t.feature, t.class_index, sum(t.n) AS total
  FROM (
    SELECT u.feature, u.class_index, u.n, true AS of_words FROM _nb_uses u
    UNION ALL SELECT m.feature, m.class_index, m.n, false FROM _nb_by_class(model, classes, ['documents']) m) t
  JOIN _nb_rule r ON t.of_words = r.among_words
  GROUP BY ALL
),
_nb_class_totals AS (
  SELECT t.*, _nb_pseudo_count(r.alpha, r.smoothing, t.out_of, avg(t.out_of) OVER (PARTITION BY t.feature)) AS alpha
  FROM _nb_rule r, (
    SELECT z.feature, c.class_index, r.complement, if(r.among_words, z.size, 2) AS k, coalesce(t.total, 0) AS total,
      if(r.complement, coalesce(sum(t.total) OVER (PARTITION BY z.feature), 0) - coalesce(t.total, 0), coalesce(t.total, 0)) AS out_of
    FROM (SELECT v.feature, count(*) AS size FROM query_table(vocabulary) v GROUP BY ALL) z
    CROSS JOIN query_table(classes) c CROSS JOIN _nb_rule r
    LEFT JOIN _nb_word_totals t ON t.feature = z.feature AND t.class_index = c.class_index) t
)
SELECT g.*, least(_nb_smooth(g.counted, g.out_of, g.k, g.alpha), 1) AS likelihood,
  if(r.complement, 1 / likelihood, likelihood) AS probability
FROM _nb_rule r, (
  SELECT v.*, t.class_index, coalesce(u.n, 0) AS n, t.total, t.k, t.alpha, t.out_of,
    if(t.complement, coalesce(w.n, 0) - coalesce(u.n, 0), coalesce(u.n, 0)) AS counted
  FROM query_table(vocabulary) v
  JOIN _nb_class_totals t ON t.feature = v.feature
  LEFT JOIN _nb_uses u ON u.feature = v.feature AND u.index = v.index AND u.class_index = t.class_index
  LEFT JOIN (SELECT u.feature, u.index, sum(u.n) AS n FROM _nb_uses u, _nb_rule r WHERE r.complement GROUP BY ALL) w
    ON w.feature = v.feature AND w.index = v.index) g;

-- `feature, word, class, n, total, probability, alpha`: each vocabulary word's likelihood in each class or, under the
-- complement rule, outside it.
CREATE OR REPLACE TEMP MACRO nb_words(model) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_word_list AS (FROM _nb_vocabulary('_nb_model'))
SELECT _nb_plain(w.feature) AS feature, _nb_plain(w.word) AS word, c.class, w.counted AS n, w.out_of AS total,
  w.likelihood AS probability, w.alpha
FROM _nb_word_likelihoods('_nb_model', '_nb_class_list', '_nb_word_list') w
JOIN _nb_feature_details('_nb_model') t ON t.feature = w.feature
JOIN _nb_class_list c ON c.class_index = w.class_index
ORDER BY t.position ASC, w.index ASC, w.class_index ASC;
