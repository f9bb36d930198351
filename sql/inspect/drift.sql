-- Whether new rows are still like those of training. docs/cells.md gives the rules in words.

-- One place's part of the population stability index. An empty place counts as 1 row in 10,000.
CREATE OR REPLACE TEMP MACRO _nb_psi(was, now) AS CASE
  WHEN was = now THEN 0
  ELSE (now - was) * ln(if(now = 0, least(1e-4, was), now) / if(was = 0, least(1e-4, now), was))
END;

-- `cells, weight, labelled`: the source's rows, weighed as in training if they have its weight column.
CREATE OR REPLACE TEMP MACRO _nb_weighed_rows(model, source) AS TABLE
WITH
_nb_named AS (
  SELECT m.value AS role, c.position AS place, _nb_input(m.detail, r.detail) AS input, _nb_is_number(c.type) AS typed
  FROM query_table(model) m
  JOIN _nb_schema(source) c ON _nb_name_key(c.name) = _nb_name_key(m.detail)
  LEFT JOIN query_table(model) r ON r.section = 'reading' AND r.feature = m.detail
  WHERE m.section = 'setting' AND m.value IN ('target', 'weight')
)
SELECT r.cells, CASE
    WHEN s.weight IS NULL THEN 1
    WHEN s.weight['typed'] THEN _nb_parse_number(r.cells[s.weight['place']])
    ELSE _nb_quantity(r.cells[s.weight['place']], s.weight['input'])['x'] END AS given,
  if(given BETWEEN 0 AND 1e100, given, 1) AS weight,
  s.target IS NULL OR NOT _nb_is_missing(_nb_read_word(r.cells[s.target['place']], s.target['input'])) AS labelled
FROM _nb_text_rows(source) r, (
  SELECT any_value(c) FILTER (c.role = 'target') AS target, any_value(c) FILTER (c.role = 'weight') AS weight
  FROM _nb_named c) s;

-- `feature, of_words, psi, pooled_psi, significant`, from a table of `feature, of_words, place, was,
-- now, was_rows, now_rows, surprise`: each place's weight then and now, and how many rows a unit of
-- weight is worth. Places too rare to tell anything are pooled with the unseen one. The change is
-- significant if chance would give its G statistic less often than once in exp(surprise) times, by
-- Laurent and Massart's bound on chi-square.
CREATE OR REPLACE TEMP MACRO _nb_compare_shares(places) AS TABLE
WITH
_nb_shares AS (
  SELECT p.feature, p.of_words, p.place, p.surprise,
    p.was / sum(p.was) OVER whole AS was, p.now / sum(p.now) OVER whole AS now,
    sum(p.was) OVER whole * p.was_rows AS was_n, sum(p.now) OVER whole * p.now_rows AS now_n,
    least(count(*) OVER whole / 10, 10) AS fewest
  FROM query_table(places) p
  WINDOW whole AS (PARTITION BY p.feature, p.of_words)
  QUALIFY was_n > 0 AND now_n > 0
),
_nb_pooled AS (
  SELECT s.feature, s.of_words, s.surprise, s.was_n, s.now_n,
    if(s.was * least(s.was_n, s.now_n) < s.fewest AND s.place NOT IN ('missing', 'outside'), 'unseen', s.place) AS pool,
    sum(s.was) AS was, sum(s.now) AS now, sum(_nb_psi(s.was, s.now)) AS psi
  FROM _nb_shares s GROUP BY ALL
)
SELECT p.feature, p.of_words, sum(p.psi) AS psi, sum(_nb_psi(p.was, p.now)) AS pooled_psi,
  2 * sum(if(p.was > 0, p.was_n * p.was * ln(p.was / p.share), 0) + if(p.now > 0, p.now_n * p.now * ln(p.now / p.share), 0))
    > count(*) - 1 + 2 * sqrt((count(*) - 1) * p.surprise) + 2 * p.surprise AS significant
FROM (SELECT p.*, (p.was_n * p.was + p.now_n * p.now) / (p.was_n + p.now_n) AS share FROM _nb_pooled p) p
WHERE p.share > 0
GROUP BY p.feature, p.of_words, p.surprise;

-- `feature, shift, significant`, for each curve with numbers among the sightings. `sizes` is as above.
-- Bernstein's bound holds for any distribution, so one large amount in a few rows raises no alarm.
CREATE OR REPLACE TEMP MACRO _nb_compare_means(model, terms, sightings, sizes) AS TABLE
WITH
_nb_unclassed AS (SELECT m.* REPLACE (NULL AS class) FROM query_table(model) m WHERE m.section = 'moments'),
_nb_trained AS (
  SELECT m.feature, m.n, m.mean, sqrt(m.squares / if(m.n > 1, m.n - 1, m.n)) AS spread
  FROM _nb_pool('_nb_unclassed') m WHERE m.squares > 0
),
_nb_moved AS (
  SELECT m.feature, sum(s.n * (s.x - m.mean)) / sum(s.n) / m.spread AS shift,
    sum(s.n * pow((s.x - m.mean) / m.spread, 2)) / sum(s.n) - shift * shift AS variance,
    coalesce(greatest(t.high - m.mean, m.mean - t.low) / m.spread, 4) AS reach,
    z.surprise * (1 / (sum(s.n) * z.now_rows) + 1 / (m.n * z.was_rows)) AS luck
  FROM query_table(sightings) s
  JOIN _nb_trained m ON m.feature = s.feature
  JOIN query_table(terms) t ON t.feature = s.feature, query_table(sizes) z
  WHERE s.status IN ('used', 'outside')
  GROUP BY m.feature, m.n, m.mean, m.spread, t.low, t.high, z.surprise, z.now_rows, z.was_rows
)
SELECT m.feature, m.shift, abs(m.shift) > sqrt(2 * greatest(m.variance, 1) * m.luck) + 2 / 3 * m.reach * m.luck AS significant
FROM _nb_moved m;

-- `feature, of_words, place, was, now`: the weight in each place in training, and among the sightings.
-- Besides categories and bins, a status is a place; and a text has a second table, of its words.
CREATE OR REPLACE TEMP MACRO _nb_places_then_and_now(model, terms, categories, sightings) AS TABLE
WITH
_nb_words_then AS (
  SELECT m.feature, m.value AS word, m.n FROM query_table(model) m WHERE m.section = 'word' AND NOT contains(m.value, ' ')
),
_nb_words_now AS (
  SELECT s.feature, s.n, unnest(if(r.text_model = 'multinomial', s.words, list_distinct(s.words))) AS word
  FROM (
    SELECT s.feature, s.n, _nb_single_words(s.cell) AS words
    FROM query_table(sightings) s JOIN query_table(terms) t ON t.feature = s.feature
    WHERE t.kind = 'text' AND s.status <> 'missing') s, _nb_settings(model) r
),
_nb_listed_words AS (SELECT m.value AS word FROM query_table(model) m WHERE m.section = 'vocabulary'),
_nb_both(feature, of_words, place, was, now) AS (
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
    ELSE s.status END, 0, s.n
  FROM query_table(sightings) s JOIN query_table(terms) t ON t.feature = s.feature
  UNION ALL
  -- The quote keeps a word apart from the status of that name. With a listed vocabulary, training counted no others.
  SELECT w.feature, true, '"' || w.word, w.was, w.now
  FROM (SELECT w.feature, w.word, w.n AS was, 0 AS now FROM _nb_words_then w
        UNION ALL SELECT w.feature, w.word, 0, w.n FROM _nb_words_now w) w
  WHERE w.word IN (FROM _nb_listed_words) OR NOT EXISTS (FROM _nb_listed_words)
)
SELECT b.feature, b.of_words, _nb_exact(b.place) AS place, sum(b.was) AS was, sum(b.now) AS now FROM _nb_both b GROUP BY ALL;

-- `feature, psi, shift, drifted`: the population stability index of each category, bin, date part and
-- text, and the shift of each curve's mean in standard deviations. A feature has drifted if its
-- change is both large (an index over 0.2, or a shift over 0.5) and more than chance explains.
CREATE OR REPLACE TEMP MACRO nb_drift(model, source, partial := false) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_source AS NOT MATERIALIZED (FROM query(_nb_from(source)) WHERE _nb_check_units('_nb_stored')),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_term_list AS (FROM _nb_terms('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_column_list AS (FROM _nb_columns_read('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_source', partial)),
_nb_watched AS (FROM _nb_term_list t WHERE t.feature IN (SELECT unnest(c.features) FROM _nb_column_list c)),
_nb_training AS (
  SELECT sum(m.n) FILTER (m.section = 'class' AND m.class IS NOT NULL) AS n, max(m.n) FILTER (m.section = 'rows') AS rows,
    sum(m.n) FILTER (m.section = 'class' AND m.class IS NULL) AS skipped, bool_or(m.section = 'given') AS given
  FROM _nb_model m
),
_nb_rows AS (FROM _nb_weighed_rows('_nb_model', '_nb_source')),
_nb_all_counts AS MATERIALIZED (FROM _nb_value_counts('_nb_column_list', '_nb_rows')),
-- Training skipped the rows that had no class. If these have just that share of such rows, so do we.
_nb_counts AS MATERIALIZED (
  FROM _nb_all_counts v
  WHERE v.n > 0 AND (v.labelled OR NOT (
    SELECT coalesce(abs(sum(c.n) FILTER (NOT c.labelled) / sum(c.n) FILTER (c.labelled) / any_value(t.skipped / t.n) - 1) < 1e-9, false)
    FROM _nb_all_counts c, _nb_training t))
),
-- Unequal weights are worth fewer rows than they add up to. One alarm in 200 checks may be chance.
_nb_sizes AS (
  SELECT coalesce(least(t.rows / t.n, 1), 1) AS was_rows, (SELECT sum(c.n) / sum(c.squares) FROM _nb_counts c) AS now_rows,
    ln(200 * (SELECT greatest(count(*), 1) FROM _nb_watched)) AS surprise
  FROM _nb_training t
),
_nb_seen AS MATERIALIZED (FROM _nb_sightings('_nb_model', '_nb_watched', '_nb_value_list', '_nb_column_list', '_nb_counts')),
_nb_place_list AS (FROM _nb_places_then_and_now('_nb_model', '_nb_watched', '_nb_value_list', '_nb_seen'), _nb_sizes),
_nb_stability AS (
  SELECT p.feature, max(p.psi) FILTER (NOT p.of_words) AS psi, max(p.pooled_psi) FILTER (p.of_words) AS words_psi,
    bool_or(p.significant AND p.pooled_psi > 0.2) AS drifted
  FROM _nb_compare_shares('_nb_place_list') p GROUP BY p.feature
)
SELECT _nb_plain(t.feature) AS feature,
  CASE _nb_kind(t.kind)['statistic'] WHEN 'moments' THEN NULL WHEN 'words' THEN p.words_psi ELSE p.psi END AS psi,
  m.shift, coalesce(p.drifted OR (m.significant AND abs(m.shift) > 0.5), false) AS drifted
FROM _nb_watched t
LEFT JOIN _nb_stability p ON p.feature = t.feature
LEFT JOIN _nb_compare_means('_nb_model', '_nb_watched', '_nb_seen', '_nb_sizes') m ON m.feature = t.feature
WHERE (SELECT coalesce(error(_nb_needs_counts(if(t.given, 'Measuring drift', NULL))), true) FROM _nb_training t)
ORDER BY t.position ASC;
