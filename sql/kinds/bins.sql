-- Bins: their names, and how a tuned model smooths their counts.

-- Each bin's range in words, from the list of edges. Among `whole` numbers, a bin that holds just one is named by it.
CREATE OR REPLACE TEMP MACRO _nb_bin_names(edges, whole) AS list_transform(
  list_append([regexp_replace(_nb_edge::VARCHAR, '\.0$', '') FOR _nb_edge IN edges], NULL),
  lambda _nb_high, _nb_bin: CASE
    WHEN _nb_bin = 1 THEN coalesce('< ' || _nb_high, 'any')
    WHEN _nb_high IS NULL THEN '≥ ' || regexp_replace(edges[_nb_bin - 1]::VARCHAR, '\.0$', '')
    WHEN whole AND ceil(edges[_nb_bin - 1]) + 1 = ceil(edges[_nb_bin]) THEN ceil(edges[_nb_bin - 1])::BIGINT::VARCHAR
    ELSE regexp_replace(edges[_nb_bin - 1]::VARCHAR, '\.0$', '') || ' to < ' || _nb_high END);

-- `feature, index, other, class_index, n`, from a table of those and `bandwidth`, once each bin has
-- shared its rows out among the bins near it in rank. `other` is a pair's other axis. A value with
-- no bandwidth keeps its rows.
CREATE OR REPLACE TEMP MACRO _nb_shared_out(cells) AS TABLE
WITH
_nb_ranked AS (
  SELECT b.*, (sum(b.n) OVER (PARTITION BY b.feature ORDER BY b.index ASC) - b.n / 2)
    / sum(b.n) OVER (PARTITION BY b.feature) AS rank
  FROM (SELECT c.feature, c.index, c.bandwidth, sum(c.n) AS n
        FROM query_table(cells) c WHERE c.bandwidth > 0 AND c.n > 0 GROUP BY ALL) b
),
_nb_shares AS (
  SELECT p.feature, p.from_bin, p.index, p.weight / sum(p.weight) OVER (PARTITION BY p.feature, p.from_bin) AS share
  FROM (
    SELECT a.feature, a.index AS from_bin, b.index, b.n * (1 - abs(a.rank - b.rank) / a.bandwidth) AS weight
    FROM _nb_ranked a JOIN _nb_ranked b ON b.feature = a.feature) p
  WHERE p.weight > 0
)
SELECT c.feature, coalesce(s.index, c.index) AS index, c.other, c.class_index, sum(c.n * coalesce(s.share, 1)) AS n
FROM query_table(cells) c LEFT JOIN _nb_shares s ON s.feature = c.feature AND s.from_bin = c.index
GROUP BY ALL;

-- The rows of _nb_likelihoods, with `smoothed` counts and their probabilities where there is a bandwidth.
CREATE OR REPLACE TEMP MACRO _nb_smoothed(likelihoods, terms) AS TABLE
WITH _nb_to_share AS (
  SELECT c.feature, c.index, 0 AS other, c.class_index, c.n, if(c.index <= len(t.edges), t.bandwidth, NULL) AS bandwidth
  FROM query_table(likelihoods) c JOIN query_table(terms) t ON t.feature = c.feature
  WHERE t.kind = 'binned' AND t.bandwidth > 0
)
SELECT c.* REPLACE (s.n AS smoothed, _nb_smooth(coalesce(s.n, c.n), c.total, c.k, c.alpha) AS probability)
FROM query_table(likelihoods) c
LEFT JOIN _nb_shared_out('_nb_to_share') s ON s.feature = c.feature AND s.index = c.index AND s.class_index = c.class_index;
