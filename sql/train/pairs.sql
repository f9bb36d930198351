-- Pairs: the count table of two columns together.

-- A value in a pair as the model stores it: its bin by a list of edges, or else its spelling. NULL if missing.
-- `its` has the `edges` of its column, and the `format` and `by_moments` of _nb_roles.
CREATE OR REPLACE TEMP MACRO _nb_pair_value(value, its) AS CASE
  WHEN its['format'] LIKE '%"tick"%' AND coalesce(_nb_trimmed(value), '') = '' THEN '(blank)'
  WHEN _nb_is_missing(value) OR (its['format'] IS NOT NULL AND _nb_is_usual_marker(value)) THEN NULL
  WHEN its['edges'] IS NOT NULL THEN list_transform([_nb_parse_number(value)],
    lambda _nb_x: len([_nb_edge FOR _nb_edge IN its['edges'] IF _nb_edge <= _nb_x]))[1]::VARCHAR
  WHEN its['by_moments'] THEN value::DOUBLE::INTEGER::VARCHAR
  ELSE value
END;

-- A model's `feature`, `reads`, `edge` and `joint` rows for its pairs. `edges` is a table of _nb_bin_edges.
CREATE OR REPLACE TEMP MACRO _nb_pair_rows(statistics, features, edges, options) AS TABLE
WITH
_nb_axes AS MATERIALIZED (
  SELECT s.number, s.axis, k.name, k.by_moments, k.format,
    string_agg(k.name, ' × ' ORDER BY s.axis ASC) OVER (PARTITION BY s.number) AS pair,
    CASE WHEN k.statistic = 'bins' THEN coalesce(_nb_given_edges(options, pair || ': ' || k.name), e.edges, [])
      WHEN (k.statistic = 'counts' AND k.read_as = 'label') IS NOT true THEN error(format(
        'Column ''{}'' is {}, so it cannot be in a pair. Name it in categorical or binned.', k.name, k.kind))
    END AS edges
  FROM (
    SELECT p.number, unnest([1, 2]) AS axis, unnest(p.names) AS name
    FROM unnest(_nb_pair_list(options)) WITH ORDINALITY p(names, number)) s
  JOIN query_table(features) k ON lower(k.name) = lower(s.name)
  LEFT JOIN (SELECT b.feature, list(b.edge ORDER BY b.edge ASC) AS edges FROM query_table(edges) b GROUP BY ALL) e
    ON e.feature = k.name
),
_nb_joint AS MATERIALIZED (
  SELECT a.pair AS feature, _nb_pair_value(t.value, a) AS value,
    _nb_pair_value(t.second, b) AS detail, t.class, sum(t.n) AS n
  FROM query_table(statistics) t
  JOIN _nb_axes a ON a.axis = 1 AND '_nb_pair ' || a.number = t.name
  JOIN _nb_axes b ON b.axis = 2 AND b.number = a.number
  WHERE t.class IS NOT NULL AND t.n > 0
  GROUP BY ALL
)
SELECT 'joint' AS section, j.* FROM _nb_joint j
UNION ALL BY NAME
SELECT 'reads' AS section, s.pair AS feature, s.axis AS position, s.name AS value FROM _nb_axes s
UNION ALL BY NAME
SELECT 'edge' AS section, s.pair AS feature, s.axis AS position, unnest(s.edges) AS n FROM _nb_axes s
UNION ALL BY NAME
SELECT 'feature' AS section, a.pair AS feature, 'pair' AS value,
  a.number + (SELECT count(*) + 2 FROM query_table(features)) AS position, CASE
    WHEN a.name = b.name OR count(*) OVER (PARTITION BY least(a.name, b.name), greatest(a.name, b.name)) > 1
      THEN error(format('The pair ''{}'' repeats a column or another pair. Leave it out.', a.pair))
    WHEN c.cells > 10000 THEN error(format(
      'The pair ''{}'' has {:,} combinations, and the limit is 10,000. Group the values first.', a.pair, c.cells))
    ELSE 'named in the options' END AS detail
FROM _nb_axes a JOIN _nb_axes b ON a.axis = 1 AND b.axis = 2 AND b.number = a.number
LEFT JOIN (SELECT j.feature, count(DISTINCT j.value) * count(DISTINCT j.detail) AS cells FROM _nb_joint j GROUP BY ALL) c
  ON c.feature = a.pair;
