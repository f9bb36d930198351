-- Bins: where to cut a numeric feature, by Fayyad and Irani's minimum description length.

-- The entropy of a list of class counts, in bits, times their total.
CREATE OR REPLACE TEMP MACRO _nb_bits(counts) AS list_sum(counts) * log2(list_sum(counts))
  - list_sum([_nb_n * log2(_nb_n) FOR _nb_n IN counts IF _nb_n > 0]);

-- The class counts between two running totals. What rounding leaves of fractional weights is dropped.
CREATE OR REPLACE TEMP MACRO _nb_between(earlier, later) AS list_filter(
  list_transform(list_zip(later, earlier), lambda _nb_pair:
    if(_nb_pair[1] - _nb_pair[2] > 1e-12 * _nb_pair[1], _nb_pair[1] - _nb_pair[2], 0)),
  lambda _nb_n: _nb_n > 0);

-- `feature, cell, class, n, low, high`, from a table of `feature, class, x, n`.
CREATE OR REPLACE TEMP MACRO _nb_count_grid(numbers) AS TABLE
WITH
-- At most 1,000 cells: 500 steps by share of the rows and 500 by share of the distinct values.
-- So up to 500 values each get a cell, and a common value such as 0 cannot crowd out the rest.
_nb_grid AS (
  SELECT v.feature, v.x,
    floor(500 * (sum(v.n) OVER rising - v.n / 2) / sum(v.n) OVER whole)
      + 500 * (row_number() OVER rising - 1) // count(*) OVER whole AS cell
  FROM (SELECT p.feature, p.x, sum(p.n) AS n FROM query_table(numbers) p GROUP BY ALL) v
  WINDOW whole AS (PARTITION BY v.feature), rising AS (PARTITION BY v.feature ORDER BY v.x ASC)
)
SELECT g.feature, g.cell, p.class, sum(p.n) AS n, min(p.x) AS low, max(p.x) AS high
FROM query_table(numbers) p JOIN _nb_grid g ON g.feature = p.feature AND g.x = p.x
GROUP BY ALL;

-- `feature, edge`, from _nb_count_grid's result. A range is cut where that says most about the
-- class, for as long as a cut saves more bits than it takes to describe.
CREATE OR REPLACE TEMP MACRO _nb_cut_grid(grid) AS TABLE
WITH RECURSIVE
_nb_grid_counts AS MATERIALIZED (FROM query_table(grid)),
_nb_grid_cells AS (
  SELECT g.feature, g.cell, max(g.high) AS high,
    lead(min(g.low)) OVER (PARTITION BY g.feature ORDER BY g.cell ASC) AS next_low
  FROM _nb_grid_counts g GROUP BY g.feature, g.cell
),
_nb_running AS MATERIALIZED (
  SELECT r.feature, r.cell, r.high, r.next_low, list(r.n ORDER BY r.class ASC) AS counts
  FROM (
    SELECT c.*, k.class,
      sum(coalesce(g.n, 0)) OVER (PARTITION BY c.feature, k.class ORDER BY c.cell ASC) AS n
    FROM _nb_grid_cells c
    CROSS JOIN (SELECT DISTINCT g.class FROM _nb_grid_counts g) k
    LEFT JOIN _nb_grid_counts g ON g.feature = c.feature AND g.cell = c.cell AND g.class = k.class) r
  GROUP BY ALL
),
-- A range holds the cells after `first` up to `last`. The upper half of a cut carries the gap.
_nb_ranges(feature, first, last, before, through, high, next_low) AS (
  SELECT r.feature, -1::DOUBLE, r.cell, [0::DOUBLE FOR _nb_n IN r.counts], r.counts,
    NULL::DOUBLE, NULL::DOUBLE
  FROM _nb_running r WHERE r.next_low IS NULL
  UNION ALL
  SELECT best.feature, unnest([best.first, best.cell]), unnest([best.cell, best.last]),
    unnest([best.before, best.counts]), unnest([best.counts, best.through]),
    unnest([NULL, best.high]), unnest([NULL, best.next_low])
  FROM (
    SELECT cut.*, _nb_between(cut.before, cut.through) AS whole
    FROM (
      SELECT s.feature, s.first, s.last, s.before, s.through, r.cell, r.counts, r.high, r.next_low,
        _nb_between(s.before, r.counts) AS below, _nb_between(r.counts, s.through) AS above
      FROM _nb_ranges s
      JOIN _nb_running r ON r.feature = s.feature AND r.cell > s.first AND r.cell < s.last) cut
    QUALIFY row_number() OVER (PARTITION BY cut.feature, cut.first
      ORDER BY round(_nb_bits(cut.below) + _nb_bits(cut.above), 6) ASC, cut.cell ASC) = 1) best
  WHERE _nb_bits(best.whole) - _nb_bits(best.below) - _nb_bits(best.above)
    > log2(greatest(list_sum(best.whole) - 1, 1))
      + len(best.whole) * log2(3) + log2(1 - 2 * pow(3, -len(best.whole)))
      - len(best.whole) * _nb_bits(best.whole) / list_sum(best.whole)
      + len(best.below) * _nb_bits(best.below) / list_sum(best.below)
      + len(best.above) * _nb_bits(best.above) / list_sum(best.above)
)
-- An edge is the middle of its gap, in twelve digits where those stay inside the gap.
SELECT e.feature, if(e.middle > e.high AND e.middle <= e.next_low, e.middle, e.next_low) AS edge
FROM (
  SELECT s.*, format('{:.12g}', (s.high + s.next_low) / 2)::DOUBLE AS middle
  FROM _nb_ranges s WHERE s.high IS NOT NULL) e;

-- `feature, edge` for the binned columns that have no edges in the options.
CREATE OR REPLACE TEMP MACRO _nb_learnt_edges(evidence, features, options) AS TABLE
WITH
_nb_to_cut AS (
  SELECT p.feature, k.key AS class, p.x, p.n
  FROM query_table(evidence) p
  JOIN (SELECT d.class, _nb_key(d.class, (options ->> 'case_sensitive')::BOOLEAN) AS key
        FROM (SELECT DISTINCT p.class FROM query_table(evidence) p) d) k ON k.class = p.class
  SEMI JOIN (FROM query_table(features) f WHERE f.statistic = 'bins' AND _nb_given_edges(options, f.name) IS NULL) f
    ON f.name = p.feature
  WHERE p.x IS NOT NULL
),
_nb_counted_grid AS (FROM _nb_count_grid('_nb_to_cut'))
FROM _nb_cut_grid('_nb_counted_grid');

-- `feature, edge` for every binned column. The search for edges is planned only if some are not given.
CREATE OR REPLACE TEMP MACRO _nb_bin_edges(evidence, features, options) AS TABLE
SELECT k.name AS feature, unnest(_nb_given_edges(options, k.name)) AS edge FROM query_table(features) k WHERE k.statistic = 'bins'
UNION ALL
FROM query(if(list_bool_or([_nb_given_edges(options, _nb_name) IS NULL FOR _nb_name IN _nb_names(json_extract(options, 'binned'))]),
  format('FROM _nb_learnt_edges({}, {}, {})', _nb_literal(evidence), _nb_literal(features), _nb_literal(options)),
  'SELECT NULL, NULL WHERE false'));

-- A model's `edge` and `bin` rows. Bins count from 0, and a value on an edge goes up.
CREATE OR REPLACE TEMP MACRO _nb_bin_rows(evidence, edges) AS TABLE
SELECT 'edge' AS section, e.feature, e.edge AS n FROM query_table(edges) e
UNION ALL BY NAME
SELECT 'bin' AS section, p.feature, p.class, coalesce(e.bin, 0) AS position, sum(p.n) AS n
FROM (FROM query_table(evidence) p WHERE p.statistic = 'bins' AND p.x IS NOT NULL) p
ASOF LEFT JOIN (
  SELECT e.feature, e.edge, row_number() OVER (PARTITION BY e.feature ORDER BY e.edge ASC) AS bin
  FROM query_table(edges) e) e ON e.feature = p.feature AND p.x >= e.edge
GROUP BY ALL;
