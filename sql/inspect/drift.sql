-- Whether new rows are still like those of training. docs/cells.md gives the rules in words.
-- A change is significant if chance would give it less often than once in exp(log_odds) times.

-- One bucket's part of the population stability index. An empty bucket counts as 1 row in 10,000.
CREATE OR REPLACE TEMP MACRO _nb_psi(was, now) AS CASE
  WHEN was = now THEN 0
  ELSE (now - was) * ln(if(now = 0, least(1e-4, was), now) / if(was = 0, least(1e-4, now), was))
END;

-- `cells, weight, labelled`: the source's rows, weighted if they have training's weight column. A row
-- is unlabelled only if it has no class, and training skipped such rows.
CREATE OR REPLACE TEMP MACRO _nb_weighed_rows(model, source) AS TABLE
WITH
_nb_named AS (
  SELECT m.value AS role, c.position AS ordinal, _nb_input(m.detail, r.detail) AS input, _nb_is_number(c.type) AS typed
  FROM query_table(model) m
  JOIN _nb_schema(source) c ON _nb_name_key(c.name) = _nb_name_key(m.detail)
  LEFT JOIN query_table(model) r ON r.section = 'reading' AND r.feature = m.detail
  WHERE m.section = 'setting' AND (m.value = 'weight'
    OR (m.value = 'target' AND EXISTS (FROM query_table(model) k WHERE k.section = 'class' AND k.class IS NULL)))
)
SELECT r.cells, CASE
    WHEN s.weight IS NULL THEN 1
    WHEN s.weight['typed'] THEN _nb_parse_number(r.cells[s.weight['ordinal']])
    ELSE _nb_quantity(r.cells[s.weight['ordinal']], s.weight['input'])['x'] END AS given,
  if(given BETWEEN 0 AND 1e100, given, 1) AS weight,
  if(s.target IS NULL, true, NOT _nb_is_missing(_nb_read_word(r.cells[s.target['ordinal']], s.target['input']))) AS labelled
FROM _nb_text_rows(source) r, (
  SELECT any_value(c) FILTER (c.role = 'target') AS target, any_value(c) FILTER (c.role = 'weight') AS weight
  FROM _nb_named c) s;

-- `feature, of_words, bucket, was, now`: the weight in each bucket in training, and in the new rows. A bucket
-- is a category, a bin or a status, and a text has a second table, of its words. Months, weekdays and hours
-- are told apart only if the new dates span a whole year, week or day.
CREATE OR REPLACE TEMP MACRO _nb_bucket_counts(model, terms, categories, statuses, columns, weighed) AS TABLE
WITH
_nb_too_short AS (
  SELECT t.feature FROM query_table(statuses) s JOIN query_table(terms) t ON t.feature = s.feature AND t.kind = 'date'
  GROUP BY t.feature, t.part
  HAVING min(s.moment)::DATE <> '1970-01-01' AND epoch(max(s.moment) - min(s.moment)) / 3600
    < CASE t.part WHEN 'month' THEN 24 * 360 WHEN 'weekday' THEN 24 * 6 ELSE 23 END
),
_nb_texts AS (
  SELECT list({feature: c.name, ordinal: c.ordinal, markers: c.input['missing']}) AS texts
  FROM query_table(columns) c WHERE c.read_as = 'text' AND c.ordinal IS NOT NULL HAVING count(*) > 0
),
_nb_words_now AS (
  SELECT s.feature, s.weight, unnest(if(r.text_model IN ('multinomial', 'complement'), s.words, list_distinct(s.words))) AS word
  FROM (
    SELECT s.c['feature'] AS feature, s.weight, s.cells[s.c['ordinal']] AS cell, _nb_single_words(cell) AS words
    FROM (SELECT unnest(t.texts) AS c, r.cells, r.weight FROM query_table(weighed) r, _nb_texts t) s
    WHERE NOT (_nb_is_missing(cell) OR _nb_is_marker(cell, s.c['markers']))) s, _nb_settings(model) r
),
_nb_word_counts AS (
  SELECT m.feature, m.value AS word, m.n AS was, 0 AS now
  FROM query_table(model) m SEMI JOIN query_table(terms) t ON t.feature = m.feature
  WHERE m.section = 'word' AND NOT contains(m.value, ' ')
  UNION ALL
  SELECT w.feature, w.word, 0, sum(w.weight) FROM _nb_words_now w GROUP BY w.feature, w.word
),
_nb_listed_words AS (SELECT m.value AS word FROM query_table(model) m WHERE m.section = 'vocabulary'),
_nb_both(feature, of_words, bucket, was, now) AS (
  SELECT m.feature, false, coalesce(coalesce(v.index, if(m.section = 'bin', m.position, NULL))::VARCHAR, 'used'), m.n, 0
  FROM query_table(model) m
  LEFT JOIN (SELECT c.feature, c.index, unnest(c.stored) AS value FROM query_table(categories) c) v
    ON v.feature = m.feature AND v.value = m.value
  WHERE m.section IN ('count', 'bin', 'moments', 'documents')
  UNION ALL
  SELECT t.feature, false, 'missing', t.missing, 0 FROM query_table(terms) t
  UNION ALL
  SELECT s.feature, false, CASE
    WHEN s.index IS NOT NULL THEN s.index::VARCHAR
    WHEN t.kind = 'binned' AND s.status = 'used' THEN len(list_filter(t.edges, lambda _nb_edge: _nb_edge <= s.x))::VARCHAR
    WHEN t.kind = 'text' AND s.status = 'unseen' THEN 'used'
    WHEN t.kind = 'categorical' AND s.status = 'used' THEN 'unseen'
    ELSE s.status END, 0, s.n
  FROM query_table(statuses) s JOIN query_table(terms) t ON t.feature = s.feature
  UNION ALL
  -- The quote keeps a word apart from the status of that name. With a listed vocabulary, training counted no others.
  SELECT w.feature, true, '"' || w.word, w.was, w.now FROM _nb_word_counts w
  WHERE w.word IN (FROM _nb_listed_words) OR NOT EXISTS (FROM _nb_listed_words)
)
SELECT b.feature, b.of_words,
  _nb_exact(if(b.feature IN (FROM _nb_too_short) AND b.bucket NOT IN ('missing', 'unseen'), 'used', b.bucket)) AS bucket,
  sum(b.was) AS was, sum(b.now) AS now
FROM _nb_both b GROUP BY ALL;

-- `feature, of_words, psi, pooled_psi, significant`, from those counts. `sizes` is one row of `was_rows,
-- now_rows, log_odds`, where the first two say how many rows a unit of weight is worth. Buckets too rare to
-- tell anything are pooled with the unseen one. Significance is a G-test, by Laurent and Massart's bound.
CREATE OR REPLACE TEMP MACRO _nb_compare_shares(buckets, sizes) AS TABLE
WITH
_nb_shares AS (
  SELECT p.feature, p.of_words, p.bucket, z.log_odds,
    p.was / sum(p.was) OVER whole AS was, p.now / sum(p.now) OVER whole AS now,
    sum(p.was) OVER whole * z.was_rows AS was_n, sum(p.now) OVER whole * z.now_rows AS now_n,
    least(count(*) OVER whole / 10, 10) AS fewest
  FROM query_table(buckets) p, query_table(sizes) z
  WINDOW whole AS (PARTITION BY p.feature, p.of_words)
  QUALIFY was_n > 0 AND now_n > 0
),
_nb_pooled AS (
  SELECT s.feature, s.of_words, s.log_odds, s.was_n, s.now_n,
    if(s.was * least(s.was_n, s.now_n) < s.fewest AND s.bucket NOT IN ('missing', 'outside'), 'unseen', s.bucket) AS pool,
    sum(s.was) AS was, sum(s.now) AS now, sum(_nb_psi(s.was, s.now)) AS psi
  FROM _nb_shares s GROUP BY ALL
)
SELECT p.feature, p.of_words, sum(p.psi) AS psi, sum(_nb_psi(p.was, p.now)) AS pooled_psi,
  2 * sum(if(p.was > 0, p.was_n * p.was * ln(p.was / p.share), 0) + if(p.now > 0, p.now_n * p.now * ln(p.now / p.share), 0))
    > count(*) - 1 + 2 * sqrt((count(*) - 1) * p.log_odds) + 2 * p.log_odds AS significant
FROM (SELECT p.*, (p.was_n * p.was + p.now_n * p.now) / (p.was_n + p.now_n) AS share FROM _nb_pooled p) p
WHERE p.share > 0
GROUP BY p.feature, p.of_words, p.log_odds;

-- How far chance may move a mean, by Bernstein's inequality, for values of this variance that lie within `reach`
-- of their mean. `chance` is log_odds over the number of rows. It holds for any distribution, however skewed.
CREATE OR REPLACE TEMP MACRO _nb_bernstein(variance, reach, chance) AS sqrt(2 * variance * chance) + 2 / 3 * reach * chance;

-- The least share of training's numbers that lay above `cut`, or below it if `side` is -1, or on either side if
-- that is NULL. This is Cantelli's inequality, for each class in a list of `share, mean, variance`.
CREATE OR REPLACE TEMP MACRO _nb_share_beyond(classes, cut, side) AS list_sum(list_transform(classes, lambda _nb_class: if(
  _nb_class['mean'] = cut OR side * (_nb_class['mean'] - cut) < 0, 0,
  _nb_class['share'] / (1 + _nb_class['variance'] / pow(_nb_class['mean'] - cut, 2)))));

-- `feature, shift, drifted`, for each curve that has new numbers. `sizes` is as above.
CREATE OR REPLACE TEMP MACRO _nb_compare_numbers(model, terms, statuses, sizes) AS TABLE
WITH
_nb_unclassed AS (SELECT m.* REPLACE (NULL AS class) FROM query_table(model) m WHERE m.section = 'moments'),
_nb_trained AS (
  SELECT p.feature, p.n, p.mean, t.low, t.high, sqrt(p.squares / if(p.n > 1, p.n - 1, p.n)) AS sd,
    coalesce(greatest(t.high - p.mean, p.mean - t.low) / sd, 4) AS reach,
    list({share: m.n / p.n, mean: m.mean, variance: m.squares / m.n}) AS classes
  FROM _nb_pool('_nb_unclassed') p JOIN query_table(terms) t ON t.feature = p.feature
  JOIN _nb_unclassed m ON m.feature = p.feature AND m.n > 0
  WHERE p.squares > 0 GROUP BY p.feature, p.n, p.mean, p.squares, t.low, t.high
),
-- `z` is in training's standard deviations. In `capped`, the mean of its square, no z is above training's largest.
_nb_new AS (
  SELECT s.feature, sum(s.n) AS n, sum(s.n * s.z) / sum(s.n) AS shift, sum(s.n * s.z * s.z) / sum(s.n) - shift * shift AS variance,
    sum(s.n * pow(least(abs(s.z), s.reach), 2)) / sum(s.n) AS capped, sum(if(s.is_large, s.n, 0)) / sum(s.n) AS large,
    CASE WHEN min(s.x) = max(coalesce(s.most, s.x)) THEN min(s.x) END AS constant
  FROM (
    SELECT s.feature, s.n, s.x, s.most, m.reach, (coalesce(s.mean, s.x) - m.mean) / m.sd AS z, s.x / m.mean > 0.25 AS is_large
    FROM query_table(statuses) s JOIN _nb_trained m ON m.feature = s.feature WHERE s.status IN ('used', 'outside')) s
  GROUP BY s.feature
),
_nb_changes AS (
  SELECT w.feature, w.shift, z.log_odds * (1 / (w.n * z.now_rows) + 1 / (m.n * z.was_rows)) AS chance,
    abs(w.shift) > greatest(0.5, _nb_bernstein(greatest(w.variance, 1), m.reach, chance)) AS moved,
    w.variance > 4 AND w.capped - 1 > greatest(1, _nb_bernstein(m.reach * m.reach, m.reach * m.reach, chance)) AS widened,
    w.variance < 0.25 AND 1 - w.variance - w.shift * w.shift > _nb_bernstein(m.reach * m.reach, 0, chance) AS narrowed,
    -- In a long tail, a column that is dead or a hundredth of its size hardly moves the mean.
    if(m.mean = 0, 0, _nb_share_beyond(m.classes, m.mean / 4, sign(m.mean))) AS was_large,
    -- This is Chernoff's bound on how few numbers above a quarter of the mean there could be.
    w.large < was_large / 2 AND w.n * z.now_rows * (was_large - w.large + if(w.large > 0 AND was_large > 0, w.large * ln(w.large / was_large), 0))
      > z.log_odds AS shrunk,
    -- Only 0 or an end of the range is taken to have filled more than 19 rows in 20.
    w.constant IS NOT NULL AND chance < greatest(_nb_share_beyond(m.classes, w.constant, NULL),
      if(w.constant IN (0, m.low, m.high), 0, 0.05)) AS stuck
  FROM _nb_new w JOIN _nb_trained m ON m.feature = w.feature, query_table(sizes) z
)
SELECT c.feature, c.shift, c.moved OR c.widened OR c.narrowed OR c.shrunk OR c.stuck AS drifted FROM _nb_changes c;

-- `feature, psi, shift, drifted`: the population stability index of each category, bin, date part and
-- text, and the shift of each curve's mean in standard deviations. A feature has drifted if its
-- change is both large and significant.
CREATE OR REPLACE TEMP MACRO nb_drift(model, source, partial := false) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_source AS NOT MATERIALIZED (FROM query(_nb_from(source)) WHERE _nb_check_units('_nb_stored', source := source)),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_column_list AS (FROM _nb_columns_read('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_source', partial)),
_nb_watched AS (FROM _nb_term_list t WHERE t.feature IN (SELECT unnest(c.features) FROM _nb_column_list c)),
_nb_training AS (
  SELECT sum(m.n) FILTER (m.section = 'class' AND m.class IS NOT NULL) AS n, max(m.n) FILTER (m.section = 'rows') AS rows,
    sum(m.n) FILTER (m.section = 'class' AND m.class IS NULL) AS skipped, bool_or(m.section = 'given') AS given
  FROM _nb_model m
),
_nb_rows AS NOT MATERIALIZED (FROM _nb_weighed_rows('_nb_model', '_nb_source')),
_nb_all_counts AS MATERIALIZED (FROM _nb_value_counts('_nb_column_list', '_nb_rows', false)),
-- Training skipped the rows that had no class. If these have just that share of such rows, so do we.
_nb_skipping AS (
  SELECT coalesce(abs(sum(c.n) FILTER (NOT c.labelled) / sum(c.n) FILTER (c.labelled) / any_value(t.skipped / t.n) - 1) < 1e-9, false) AS skips
  FROM _nb_all_counts c, _nb_training t
),
_nb_counts AS MATERIALIZED (FROM _nb_all_counts v WHERE v.n > 0 AND (v.labelled OR NOT (FROM _nb_skipping))),
_nb_kept_rows AS NOT MATERIALIZED (FROM _nb_rows r WHERE r.labelled OR NOT (FROM _nb_skipping)),
-- Unequal weights are worth fewer rows than they add up to. One alarm in 200 checks may be chance.
_nb_sizes AS (
  SELECT coalesce(least(t.rows / t.n, 1), 1) AS was_rows, (SELECT sum(c.n) / sum(c.squares) FROM _nb_counts c) AS now_rows,
    ln(200 * (SELECT greatest(count(*), 1) FROM _nb_watched)) AS log_odds
  FROM _nb_training t
),
_nb_seen AS MATERIALIZED (FROM _nb_cell_statuses('_nb_model', '_nb_watched', '_nb_value_list', '_nb_column_list', '_nb_counts')),
_nb_bucket_list AS (
  FROM _nb_bucket_counts('_nb_model', '_nb_watched', '_nb_value_list', '_nb_seen', '_nb_column_list', '_nb_kept_rows')
),
_nb_stability AS (
  SELECT p.feature, max(p.psi) FILTER (NOT p.of_words) AS psi, max(p.pooled_psi) FILTER (p.of_words) AS words_psi,
    bool_or(p.significant AND p.pooled_psi > 0.2) AS drifted
  FROM _nb_compare_shares('_nb_bucket_list', '_nb_sizes') p GROUP BY p.feature
)
SELECT _nb_plain(t.feature) AS feature,
  CASE _nb_kind(t.kind)['statistic'] WHEN 'moments' THEN NULL WHEN 'words' THEN p.words_psi ELSE p.psi END AS psi,
  m.shift, coalesce(p.drifted OR m.drifted, false) AS drifted
FROM _nb_watched t
LEFT JOIN _nb_stability p ON p.feature = t.feature
LEFT JOIN _nb_compare_numbers('_nb_model', '_nb_watched', '_nb_seen', '_nb_sizes') m ON m.feature = t.feature
WHERE (SELECT coalesce(error(_nb_needs_counts(if(t.given, 'Measuring drift', NULL))), true) FROM _nb_training t)
ORDER BY t.position ASC;
