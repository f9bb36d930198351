-- Pairs: the count table of two columns together.

-- The pairs in the options, each a list of two names. Any other entry is refused by _nb_options_fault.
CREATE OR REPLACE TEMP MACRO _nb_pair_list(options) AS list_filter(
  try_cast(json_extract(options, '$.pairs[*]') AS VARCHAR[][]), lambda _nb_pair: list_count(_nb_pair) = 2);

-- A pair's side as the model stores it: its bin by a list of `edges`, or else its spelling. NULL if missing.
CREATE OR REPLACE TEMP MACRO _nb_side(value, edges, by_moments) AS CASE
  WHEN _nb_is_missing(value) THEN NULL
  WHEN edges IS NOT NULL THEN list_transform([_nb_parse_number(value)],
    lambda _nb_x: len([_nb_edge FOR _nb_edge IN edges IF _nb_edge <= _nb_x]))[1]::VARCHAR
  WHEN by_moments THEN value::DOUBLE::INTEGER::VARCHAR
  ELSE value
END;

-- A model's `feature`, `reads`, `edge` and `joint` rows for its pairs. `bins` has its columns' `edge` rows.
CREATE OR REPLACE TEMP MACRO _nb_pair_rows(tally, kinds, bins, given) AS TABLE
WITH
_nb_sides AS MATERIALIZED (
  SELECT s.number, s.side, k.name, k.by_moments,
    string_agg(k.name, ' × ' ORDER BY s.side ASC) OVER (PARTITION BY s.number) AS pair,
    CASE WHEN k.statistic = 'bins' THEN coalesce(_nb_given_edges(g.options, pair || ': ' || k.name), e.edges, [])
      WHEN (k.statistic = 'counts' AND k.read_as = 'label') IS NOT true THEN error(format(
        'Column ''{}'' is {}, so it cannot be in a pair. Name it in categorical or binned.', k.name, k.kind))
    END AS edges
  FROM (
    SELECT p.number, unnest([1, 2]) AS side, unnest(p.sides) AS name
    FROM query_table(given) g, unnest(_nb_pair_list(g.options)) WITH ORDINALITY p(sides, number)) s
  JOIN query_table(kinds) k ON lower(k.name) = lower(s.name)
  LEFT JOIN (SELECT b.feature, list(b.n ORDER BY b.n ASC) AS edges FROM query_table(bins) b WHERE b.section = 'edge' GROUP BY ALL) e
    ON e.feature = k.name
  CROSS JOIN query_table(given) g
),
_nb_joint AS MATERIALIZED (
  SELECT a.pair AS feature, _nb_side(t.value, a.edges, a.by_moments) AS value,
    _nb_side(t.second, b.edges, b.by_moments) AS detail, t.class, sum(t.n) AS n
  FROM query_table(tally) t
  JOIN _nb_sides a ON a.side = 1 AND '_nb_pair ' || a.number = t.name
  JOIN _nb_sides b ON b.side = 2 AND b.number = a.number
  WHERE t.class IS NOT NULL AND t.n > 0
  GROUP BY ALL
)
SELECT 'joint' AS section, j.* FROM _nb_joint j
UNION ALL BY NAME
SELECT 'reads' AS section, s.pair AS feature, s.side AS position, s.name AS value FROM _nb_sides s
UNION ALL BY NAME
SELECT 'edge' AS section, s.pair AS feature, s.side AS position, unnest(s.edges) AS n FROM _nb_sides s
UNION ALL BY NAME
SELECT 'feature' AS section, a.pair AS feature, 'pair' AS value,
  a.number + (SELECT count(*) + 2 FROM query_table(kinds)) AS position, CASE
    WHEN a.name = b.name OR count(*) OVER (PARTITION BY least(a.name, b.name), greatest(a.name, b.name)) > 1
      THEN error(format('The pair ''{}'' repeats a column or another pair. Leave it out.', a.pair))
    WHEN c.cells > 10000 THEN error(format(
      'The pair ''{}'' has {:,} combinations, and the limit is 10,000. Group the values first.', a.pair, c.cells))
    ELSE 'named in the options' END AS detail
FROM _nb_sides a JOIN _nb_sides b ON a.side = 1 AND b.side = 2 AND b.number = a.number
LEFT JOIN (SELECT j.feature, count(DISTINCT j.value) * count(DISTINCT j.detail) AS cells FROM _nb_joint j GROUP BY ALL) c
  ON c.feature = a.pair;

-- The rows of a model's bins, and of its pairs, which may use their edges.
CREATE OR REPLACE TEMP MACRO _nb_bin_and_pair_rows(evidence, tally, kinds, given) AS TABLE
WITH _nb_bins_made AS MATERIALIZED (FROM _nb_binned_rows(evidence, kinds, given))
FROM _nb_bins_made
UNION ALL BY NAME
FROM _nb_pair_rows(tally, kinds, '_nb_bins_made', given);
