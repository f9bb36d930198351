-- The same tally, sooner. Stacking the columns, as _nb_count_table does, takes about twice as long
-- as a GROUP BY for each. A macro has no way to say "once per column", so these write that query for
-- the columns of a known schema, and leave all others to the static one.
-- Inside query() a dotted name is taken for a string, so struct fields are written x['name'].

-- A source's columns as a constant list of `name, type`, for callers that cannot pass one. No query
-- can be written from DESCRIBE's rows, so this reads its plan, whose layout DuckDB does not promise.
-- A plan sees no CTE: the list is then empty, or that of a table which the CTE hides.
CREATE OR REPLACE TEMP MACRO _nb_known_columns(source) AS coalesce(list_transform(
  [json_extract(json_serialize_plan('DESCRIBE ' || _nb_from(source)), '$.plans[0].children[0].collection.values')],
  lambda _nb_described: list_transform(
    list_zip(json_extract_string(_nb_described, '$[0][*].value'), json_extract_string(_nb_described, '$[1][*].value')),
    lambda _nb_pair: {name: _nb_pair[1], type: _nb_pair[2]}))[1], []);

-- A number as its bin sees it, or NULL for any other cell. A FLOAT counts as the decimal that it prints as.
CREATE OR REPLACE TEMP MACRO _nb_to_bin(cell) AS
  if(typeof(cell) = 'FLOAT', _nb_if_number(try_cast(cell::VARCHAR AS DOUBLE)), _nb_if_number(cell));

-- What to group the column `cell` by. Where its `edges` are given, the numbers of a bin are one
-- group, and any of them can stand for the rest.
CREATE OR REPLACE TEMP MACRO _nb_grouping_sql(cell, edges) AS if(edges IS NULL, cell, format(
  'if(_nb_is_number(typeof({0})), NULL, {0}), CASE {1} WHEN {0}_x IS NOT NULL THEN {2} END', cell,
  array_to_string([format('WHEN {}_x < {}::DOUBLE THEN {}', cell, _nb_literal(_nb_edge::VARCHAR), _nb_bin - 1)
    FOR _nb_edge, _nb_bin IN edges], ' '), len(edges)));

-- The lecture's count table for one column.
CREATE OR REPLACE TEMP MACRO _nb_counts_sql(name, type, role, edges, n) AS format(CASE
  WHEN edges IS NOT NULL THEN $sql$
    SELECT {0}, _nb_text(min(a)), NULL, _nb_class, {2}, count(*)
    FROM (SELECT _nb_class, _nb_weight, {1} AS a, _nb_to_bin({1}) AS a_x FROM _nb_rows) GROUP BY _nb_class, {3}$sql$
  WHEN type = 'TIMESTAMP' AND _nb_kind(role)['read_as'] = 'date' THEN $sql$
    SELECT {0}, min({1})::VARCHAR, NULL, _nb_class, {2}, count(*) FROM _nb_rows
    GROUP BY _nb_class, date_trunc('hour', {1}::TIMESTAMP)$sql$
  WHEN type = 'VARCHAR' THEN $sql$
    SELECT {0}, _nb_text(_nb_cell), NULL, _nb_class, {2}, count(*)
    FROM (SELECT _nb_class, _nb_weight, _nb_uncollated({1}) AS _nb_cell FROM _nb_rows) GROUP BY _nb_class, _nb_cell$sql$
  ELSE $sql$
    SELECT {0}, _nb_text({1}), NULL, _nb_class, {2}, count(*) FROM _nb_rows GROUP BY _nb_class, {1}$sql$
  END, _nb_literal(name), _nb_identifier(name), n, _nb_grouping_sql('a', edges));

-- The count table of two columns together.
CREATE OR REPLACE TEMP MACRO _nb_pair_sql(number, sides, edges, n) AS format($sql$
    SELECT '_nb_pair {0}', _nb_text(min(a)), _nb_text(min(b)), _nb_class, {1}, count(*)
    FROM (
      SELECT _nb_class, _nb_weight, _nb_uncollated(a) AS a, _nb_uncollated(b) AS b, _nb_to_bin(a) AS a_x, _nb_to_bin(b) AS b_x
      FROM (SELECT _nb_class, _nb_weight,
        coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, {2})))) AS a,
        coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, {3})))) AS b FROM _nb_rows))
    GROUP BY _nb_class, {4}, {5}$sql$,
  number, n, _nb_literal(sides[1]), _nb_literal(sides[2]), _nb_grouping_sql('a', edges[1]), _nb_grouping_sql('b', edges[2]));

-- A plan (see _nb_planned) as SQL, from a list of `name, need`.
CREATE OR REPLACE TEMP MACRO _nb_plan_sql(needs, others) AS format(
  '{{names: [{}]::VARCHAR[], needs: [{}]::VARCHAR[], others: {}}}',
  array_to_string([_nb_literal(lower(_nb_each['name'])) FOR _nb_each IN needs], ', '),
  array_to_string([_nb_literal(_nb_each['need']) FOR _nb_each IN needs], ', '), _nb_literal(others));

-- The whole pass over the table `rows`. `counted` lists the `name, type, role` of the columns to group
-- one by one, and `named` the `name, need` of those that the options name. Padding supplies any column
-- that a hiding CTE lacks. Beside a table the static count is pruned, and a pruned reader would stop
-- _nb_rows streaming, so it reads the rows itself.
CREATE OR REPLACE TEMP MACRO _nb_pass_sql(rows, counted, named, others, options, n) AS format($sql$
  WITH _nb_rows AS MATERIALIZED (FROM {0} UNION ALL BY NAME SELECT NULL AS _nb_none {1} WHERE false)
  FROM _nb_tally_values({2}, {3})
  UNION ALL BY NAME
  FROM _nb_tally_numbers('_nb_rows', {4})
  UNION ALL BY NAME
  FROM (SELECT NULL, NULL, NULL, NULL, NULL, NULL WHERE false {5}) _nb_each(name, value, second, class, n, rows)$sql$,
  rows,
  array_to_string([', NULL AS ' || _nb_identifier(_nb_each['name']) FOR _nb_each IN counted], ''),
  _nb_literal(if(len(counted) = 0, '_nb_rows', rows)),
  _nb_plan_sql([{name: _nb_each['name'], need: 'nothing'} FOR _nb_each IN counted] || named, others),
  _nb_plan_sql([{name: _nb_each['name'], need: 'nothing'} FOR _nb_each IN counted
    IF NOT _nb_is_number(_nb_each['type']) AND _nb_each['edges'] IS NULL] || named, others),
  array_to_string([' UNION ALL' || _nb_query FOR _nb_query IN list_concat(
    [_nb_counts_sql(_nb_each['name'], _nb_each['type'], _nb_each['role'], _nb_each['edges'], n) FOR _nb_each IN counted],
    [_nb_pair_sql(_nb_number, _nb_sides, [coalesce(
        _nb_given_edges(options, format('{} × {}: {}', _nb_sides[1], _nb_sides[2], _nb_side)),
        _nb_given_edges(options, _nb_side)) FOR _nb_side IN _nb_sides], n)
      FOR _nb_sides, _nb_number IN _nb_pair_list(options)])], ''));

-- That query, from the source's known columns, the options as far as they are constant, their
-- _nb_namings, and the role of the other columns. Past 400 columns, each one's hash table costs more
-- than stacking does.
CREATE OR REPLACE TEMP MACRO _nb_tally_sql(rows, columns, options, namings, others) AS list_transform(
  [list_filter(
    list_transform(columns, lambda _nb_column: struct_insert(_nb_column,
      role := coalesce(namings[list_position([lower(_nb_named['name']) FOR _nb_named IN namings], lower(_nb_column['name']))]['role'], others),
      edges := _nb_given_edges(options, _nb_column['name']))),
    lambda _nb_column: CASE _nb_need(_nb_column['name'], _nb_column['role'])
      WHEN 'either' THEN _nb_is_label(_nb_column['type']) WHEN 'counts' THEN true END)],
  lambda _nb_counted: _nb_pass_sql(rows, if(len(_nb_counted) > 400, [], _nb_counted),
    [{name: _nb_named['name'], need: _nb_need(_nb_named['name'], _nb_named['role'])} FOR _nb_named IN namings],
    others, options, if((options ->> 'weight') IS NULL, 'count(*)', 'sum(_nb_weight)')))[1];

-- The tally of the table `rows`. `columns` and `options` are constants, and may be incomplete; a column
-- that `options` does not name has the role `others`.
CREATE OR REPLACE TEMP MACRO _nb_tally(rows, columns, options, others) AS TABLE
FROM query(list_transform([options::JSON], lambda _nb_options: list_transform([_nb_namings(_nb_options)],
  lambda _nb_namings: _nb_tally_sql(rows, columns, _nb_options, _nb_namings,
    coalesce(others, _nb_other_role(_nb_options))))[1])[1]);
