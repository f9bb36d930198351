-- The accelerator's queries for bins, dates and pairs. Cells that a model cannot tell apart, such as
-- the numbers of one bin, are one group, and the least of them stands for the rest.

-- A number as its bin sees it, or NULL for any other cell. A FLOAT counts as the decimal that it prints as.
CREATE OR REPLACE TEMP MACRO _nb_to_bin(cell) AS
  nullif(if(typeof(cell) = 'FLOAT', try_cast(cell::VARCHAR AS DOUBLE), _nb_if_number(cell)), 'NaN');

-- The item of a SELECT that calls the column `name`, in any case, a `cell`.
CREATE OR REPLACE TEMP MACRO _nb_side_sql(name, cell) AS format($sql$
  _nb_uncollated(coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, {0}))))) AS {1}$sql$, _nb_literal(name), cell);

-- What to group `cell` by: its bin if it has `edges`, its hour if it is a date's time, or else itself.
CREATE OR REPLACE TEMP MACRO _nb_grouping_sql(cell, edges, is_date) AS CASE
  WHEN edges IS NOT NULL THEN format('if({0}_x IS NULL, {0}, NULL), CASE {1} WHEN {0}_x IS NOT NULL THEN -1 END', cell,
    array_to_string([format('WHEN {}_x < ''{}''::DOUBLE THEN {}', cell, _nb_edge::VARCHAR, _nb_bin) FOR _nb_edge, _nb_bin IN edges], ' '))
  WHEN is_date THEN format('if(typeof({0}) = ''TIMESTAMP'', cast_to_type(date_trunc(''hour'', try_cast({0} AS TIMESTAMP)), {0}), {0})', cell)
  ELSE cell
END;

-- The tally of `_nb_read` for the columns in `names`, and for the pairs in the `options`.
CREATE OR REPLACE TEMP MACRO _nb_tally_coarsely(names, options) AS TABLE
FROM query(array_to_string(list_concat(
  [format($sql$
    SELECT {} AS name, _nb_text(min(a)) AS value, _nb_class AS class, sum(_nb_weight) AS n, count(*) AS rows
    FROM (SELECT *, _nb_to_bin(a) AS a_x FROM (SELECT _nb_class, _nb_weight, _nb_uncollated({}) AS a FROM _nb_read))
    GROUP BY _nb_class, {}$sql$,
    _nb_literal(_nb_column), _nb_identifier(_nb_column), _nb_grouping_sql('a', _nb_given_edges(options, _nb_column), true))
    FOR _nb_column IN names],
  [format($sql$
    SELECT '_nb_pair {}' AS name, _nb_text(min(a)) AS value, _nb_text(min(b)) AS second, _nb_class AS class,
      sum(_nb_weight) AS n, count(*) AS rows
    FROM (SELECT *, _nb_to_bin(a) AS a_x, _nb_to_bin(b) AS b_x FROM (SELECT _nb_class, _nb_weight, {}, {} FROM _nb_read))
    GROUP BY _nb_class, {}$sql$,
    _nb_number, _nb_side_sql(_nb_sides[1], 'a'), _nb_side_sql(_nb_sides[2], 'b'),
    array_to_string([_nb_grouping_sql(['a', 'b'][_nb_at], coalesce(
      _nb_given_edges(options, format('{} × {}: {}', _nb_sides[1], _nb_sides[2], _nb_side)),
      _nb_given_edges(options, _nb_side)), false) FOR _nb_side, _nb_at IN _nb_sides], ', '))
    FOR _nb_sides, _nb_number IN _nb_pair_list(options)],
  ['SELECT NULL AS name WHERE false']), ' UNION ALL BY NAME '));
