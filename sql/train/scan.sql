-- The one pass over the training rows: a GROUP BY per counted column, and one for all the moments.
-- A macro has no way to say "once per column", so these write the query and _nb_scan runs it.
-- Inside query() a dotted name is taken for a string, so struct fields are written x['name'].

-- The lecture's count table for one column of `rows`. `n` is the aggregate that counts rows.
CREATE OR REPLACE TEMP MACRO _nb_counts_sql(name, rows, n) AS format($sql$
  UNION ALL
  SELECT {1}, _nb_class, _nb_text({0}), {3}, count(*), NULL
  FROM {2}
  GROUP BY _nb_class, {0}$sql$, _nb_identifier(name), _nb_literal(name), rows, n);

-- For a column named as text whose words add up over pieces (see _nb_count_words): its pieces, which
-- stand for no rows, and its documents under a value with no word.
CREATE OR REPLACE TEMP MACRO _nb_pieces_sql(name, n) AS format($sql$
  UNION ALL
  SELECT {1}, _nb_class, _nb_piece, {2}, 0, NULL
  FROM (SELECT _nb_class, _nb_weight, unnest(string_split(_nb_text({0}), ' ')) AS _nb_piece
        FROM _nb_rows WHERE NOT _nb_is_missing({0}))
  GROUP BY _nb_class, _nb_piece
  UNION ALL
  SELECT {1}, _nb_class, if(_nb_is_missing({0}), NULL, '.') AS _nb_mark, {2}, count(*), NULL
  FROM _nb_rows
  GROUP BY _nb_class, _nb_mark$sql$, _nb_identifier(name), _nb_literal(name), n);

-- Whether the first rows show that a column named like an identifier is one, by its 1,000 values.
CREATE OR REPLACE TEMP MACRO _nb_settled_sql(name, first_rows) AS format(
  '(SELECT count(DISTINCT {0}) FILTER (NOT _nb_is_missing({0})) > 1000 FROM {1})',
  _nb_identifier(name), first_rows);

-- If so, those rows are counted in place of all, which spares a count of millions.
CREATE OR REPLACE TEMP MACRO _nb_identifier_counts_sql(name, first_rows, n) AS
  _nb_counts_sql(name, '_nb_rows', n)
  || _nb_counts_sql(name, first_rows || ' WHERE ' || _nb_settled_sql(name, first_rows), n);
CREATE OR REPLACE TEMP MACRO _nb_blank_sql(name, first_rows) AS format(
  'CASE WHEN NOT {1} THEN {0} END AS {0}', _nb_identifier(name), _nb_settled_sql(name, first_rows));

-- One numeric column as a DOUBLE. This is _nb_number, less the cases that only text needs.
CREATE OR REPLACE TEMP MACRO _nb_number_sql(name) AS format($sql$,
  CASE WHEN abs({0}::DOUBLE) < 1e100 THEN {0}::DOUBLE
    WHEN NOT isnan({0}::DOUBLE) THEN _nb_not_a_number({0}, {1}) END AS {0}$sql$,
  _nb_identifier(name), _nb_literal(name));

-- Its moments. var_pop is Welford's method, which survives a large offset.
CREATE OR REPLACE TEMP MACRO _nb_moments_sql(name) AS format($sql$
  ({1}, count({0}), fsum({0}), var_pop({0}), min({0}), max({0})),$sql$,
  _nb_identifier(name), _nb_literal(name));

-- The counts of every column that is not in `known`, stacked as text. Counts serve any role, but
-- this is several times as slow as the queries above.
CREATE OR REPLACE TEMP MACRO _nb_stacked_sql(rows, known, n) AS format($sql$
  UNION ALL
  SELECT _nb_name, _nb_class, _nb_value, {1}, count(*), NULL
  FROM (
    SELECT _nb_class, _nb_weight, _nb_text({0})
    FROM {2}
    WHERE len([unpack(typeof({0}))]) > 1
  ) UNPIVOT (_nb_value FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))
  GROUP BY ALL$sql$,
  format('COLUMNS(* EXCLUDE (_nb_class, _nb_weight{}))', array_to_string(
    list_transform(known, lambda _nb_name: ', ' || _nb_identifier(_nb_name)), '')), n, rows);

-- The whole pass, for a list of `name, need`. var_pop takes no weight, so each weight is a group.
CREATE OR REPLACE TEMP MACRO _nb_scan_sql(rows, first_rows, columns, weighted, n) AS format($sql$
  WITH
  _nb_padded AS NOT MATERIALIZED (FROM {0} UNION ALL BY NAME SELECT NULL AS _nb_none {1} WHERE false),
  _nb_rows AS MATERIALIZED (SELECT * REPLACE (NULL AS _nb_none {8}) FROM _nb_padded)
  SELECT NULL::VARCHAR AS name, _nb_class AS class, NULL::VARCHAR AS value, {2}::DOUBLE AS n,
    count(*) AS rows,
    [{3}]::STRUCT(
      name VARCHAR, rows BIGINT, total DOUBLE, variance DOUBLE, low DOUBLE, high DOUBLE)[] AS moments
  FROM (SELECT _nb_class, _nb_weight {4} FROM _nb_rows)
  GROUP BY _nb_class {5}
  {6} {7}$sql$,
  rows,
  array_to_string([', NULL AS ' || _nb_identifier(_nb_each['name']) FOR _nb_each IN columns], ''),
  n,
  array_to_string([_nb_moments_sql(_nb_each['name']) FOR _nb_each IN columns IF _nb_each['need'] = 'moments'], ''),
  array_to_string([_nb_number_sql(_nb_each['name']) FOR _nb_each IN columns IF _nb_each['need'] = 'moments'], ''),
  if(weighted, ', _nb_weight', ''),
  array_to_string([
    CASE _nb_each['need']
      WHEN 'counts' THEN _nb_counts_sql(_nb_each['name'], '_nb_rows', n)
      WHEN 'identifier' THEN _nb_identifier_counts_sql(_nb_each['name'], first_rows, n)
      -- A reader that unnests makes DuckDB hold all of _nb_rows, so the rows must be only text.
      WHEN 'pieces' THEN if(list_has_all(['pieces', 'nothing'], [_nb_other['need'] FOR _nb_other IN columns]),
        _nb_pieces_sql(_nb_each['name'], n), _nb_counts_sql(_nb_each['name'], '_nb_rows', n))
      ELSE '' END
    FOR _nb_each IN columns], ''),
  -- Beside known columns this is usually pruned, and a pruned reader stops _nb_rows streaming.
  _nb_stacked_sql(if(len(columns) = 0, '_nb_rows', '_nb_padded'), [_nb_each['name'] FOR _nb_each IN columns], n),
  array_to_string([', ' || _nb_blank_sql(_nb_each['name'], first_rows)
    FOR _nb_each IN columns IF _nb_each['need'] = 'identifier'], ''));

-- A source's columns as a constant list of `name, type`. No query can be written from DESCRIBE's
-- rows, so this reads them from its plan. A plan sees no CTE: the list is then empty.
CREATE OR REPLACE TEMP MACRO _nb_known_columns(source) AS coalesce(list_transform(
  [json_extract(json_serialize_plan('DESCRIBE FROM query_table(' || _nb_literal(source) || ')'),
    '$.plans[0].children[0].collection.values')],
  lambda _nb_described: list_transform(
    list_zip(json_extract_string(_nb_described, '$[0][*].value'),
             json_extract_string(_nb_described, '$[1][*].value')),
    lambda _nb_pair: {name: _nb_pair[1], type: _nb_pair[2]}))[1], []);

-- `name, class, value, n, rows, moments`: the weight and number of the rows with each class and
-- each value of a column but the missing, and, with no name, of each class, with its moments. `rows` and
-- `first_rows` name tables of `_nb_class`, `_nb_weight` and the columns of `source`.
CREATE OR REPLACE TEMP MACRO _nb_scan(source, rows, first_rows, namings, features, weighted, by_piece) AS TABLE
FROM query(list_transform(
  [list_transform(
    list_transform(_nb_known_columns(source), lambda _nb_known:
      struct_insert(_nb_known, role := _nb_given_role(_nb_known['name'], namings, features))),
    lambda _nb_known:
      {name: _nb_known['name'], need: if(by_piece AND _nb_known['role'] = 'text', 'pieces',
        _nb_need(_nb_known['name'], _nb_known['type'], _nb_known['role']))})],
  lambda _nb_columns: _nb_scan_sql(rows, first_rows, _nb_columns, weighted,
    if(weighted, 'sum(_nb_weight)', 'count(*)')))[1]) s
WHERE s.name IS NULL OR (s.n > 0 AND (s.rows = 0 OR NOT _nb_is_missing(s.value)));
