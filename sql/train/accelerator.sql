-- The same tally, sooner. Stacking the columns, as group_by.sql does, takes about twice as long as
-- grouping each by itself. A macro has no way to say "once per column", so these write that query for a
-- source whose columns are known.
-- Inside query() a dotted name is taken for a string, so struct fields are written x['name'].

-- A source's columns as a constant list of `name, type`, for callers that cannot pass one. No query
-- can be written from DESCRIBE's rows, so this reads its plan, whose layout DuckDB does not promise.
-- A plan sees no CTE: the list is then empty, or that of a table which the CTE hides.
CREATE OR REPLACE TEMP MACRO _nb_known_columns(source) AS coalesce(list_transform(
  [json_extract(json_serialize_plan('DESCRIBE ' || _nb_from(source)), '$.plans[0].children[0].collection.values')],
  lambda _nb_described: list_transform(
    list_zip(json_extract_string(_nb_described, '$[0][*].value'), json_extract_string(_nb_described, '$[1][*].value')),
    lambda _nb_pair: {name: _nb_pair[1], type: _nb_pair[2]}))[1], []);

-- _nb_moment_table, with the columns side by side.
CREATE OR REPLACE TEMP MACRO _nb_counted_moments(x) AS {rows: count(x), moments: _nb_moments_of(x)};
CREATE OR REPLACE TEMP MACRO _nb_moments_abreast(numbers) AS TABLE
SELECT _nb_name AS name, _nb_class AS class, _nb_group['rows'] * _nb_weight AS n, _nb_group['rows'] AS rows,
  _nb_group['moments'] AS moments
FROM (
  SELECT _nb_class, _nb_weight, {rows: count(*), moments: {mean: 0e0}} AS _nb_rows,
    _nb_counted_moments(COLUMNS(* EXCLUDE (_nb_class, _nb_weight)))
  FROM query_table(numbers) GROUP BY _nb_class, _nb_weight
) UNPIVOT (_nb_group FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class, _nb_weight))));

-- What a hiding CTE has that the query for the table behind it would miss: other columns than the
-- `known`, and labels in the `uncounted`. Beside the table itself these are all NULL, and no row is read.
CREATE OR REPLACE TEMP MACRO _nb_tally_others(rows, known, uncounted) AS TABLE
WITH _nb_others AS (
  FROM (
    SELECT _nb_class, _nb_weight,
      _nb_text(COLUMNS(lambda _nb_name: NOT list_contains(known || ['_nb_class', '_nb_weight'], _nb_name))),
      _nb_if_label(COLUMNS(lambda _nb_name: list_contains(uncounted || ['_nb_none'], _nb_name)))
    FROM query_table(rows))
  WHERE strlen(coalesce(unpack(COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))) >= 0
)
FROM _nb_count_table('_nb_others');

-- A list of texts as it is written in SQL.
CREATE OR REPLACE TEMP MACRO _nb_list_literal(texts) AS _nb_literal(to_json(texts)::VARCHAR) || '::JSON::VARCHAR[]';

-- The tally of `_nb_read`, column by column, from their `name, type, need`. `n` is the aggregate that counts rows.
CREATE OR REPLACE TEMP MACRO _nb_each_column_sql(columns, n) AS format($sql$,
  _nb_numbers AS (SELECT _nb_class, _nb_weight {} FROM _nb_read)
  FROM _nb_moments_abreast('_nb_numbers') {}$sql$,
  coalesce(nullif(array_to_string([format(', _nb_if_number({0}) AS {0}', _nb_identifier(_nb_each['name']))
    FOR _nb_each IN columns IF _nb_each['need'] <> 'nothing' AND _nb_is_number(_nb_each['type'])], ''), ''), ', NULL::DOUBLE'),
  array_to_string([format($sql$
    UNION ALL BY NAME
    SELECT {} AS name, {} AS value, _nb_class AS class, {} AS n, count(*) AS rows
    FROM (SELECT _nb_class, _nb_weight, {}{} AS cell FROM _nb_read) GROUP BY _nb_class, cell$sql$,
    _nb_literal(_nb_each['name']), if(_nb_each['type'] LIKE 'DECIMAL%', '_nb_text(cell)', 'cell::VARCHAR'), n,
    _nb_identifier(_nb_each['name']), if(_nb_each['type'] = 'VARCHAR', '::VARCHAR COLLATE "C"', ''))
    FOR _nb_each IN columns IF _nb_each['need'] IN ('counts', 'labels')], ''));

-- A need, narrowed by the column's type.
CREATE OR REPLACE TEMP MACRO _nb_narrowed(need, type) AS CASE
  WHEN need <> 'either' THEN need WHEN _nb_is_label(type) THEN 'labels' ELSE 'numbers' END;

-- The query for the tally of the table `rows`, from a list of `name, type, need`, the role of any `others`,
-- and the `options` as JSON. With no types, or past 60 columns, where a hash table for each costs more than
-- stacking does, it is the static one. Unless the list is `sure`, it may be that of a hidden table: then
-- padding supplies the columns that the rows lack. A pruned reader would stop `_nb_read` streaming, so
-- _nb_tally_others reads the rows itself.
CREATE OR REPLACE TEMP MACRO _nb_tally_sql(rows, columns, others, options, sure) AS list_transform(
  [[struct_update(_nb_each, need := _nb_narrowed(_nb_each['need'], _nb_each['type']))
    FOR _nb_each IN columns IF _nb_each['type'] IS NOT NULL]],
  lambda _nb_known: format('WITH _nb_read AS MATERIALIZED (FROM {} ', rows) || CASE
    WHEN len([1 FOR _nb_each IN _nb_known IF _nb_each['need'] <> 'nothing']) NOT BETWEEN 1 AND 60 THEN format(
      ') FROM _nb_tally_columns(''_nb_read'', {{names: {}, needs: {}, others: {}}}) {}',
      _nb_list_literal([lower(_nb_each['name']) FOR _nb_each IN columns]),
      _nb_list_literal([_nb_each['need'] FOR _nb_each IN if(sure, _nb_known, columns)]), _nb_literal(others),
      _nb_coarse_call([], options))
    ELSE concat(
      if(sure, ')', format('UNION ALL BY NAME SELECT NULL AS _nb_none {} WHERE false)',
        array_to_string([', NULL AS ' || _nb_identifier(_nb_each['name']) FOR _nb_each IN _nb_known], ''))),
      _nb_each_column_sql(_nb_known, if((options ->> 'weight') IS NULL, 'count(*)', 'sum(_nb_weight)')),
      _nb_coarse_call([_nb_each['name'] FOR _nb_each IN _nb_known IF _nb_each['need'] = 'coarse'], options),
      if(sure, '', format(' UNION ALL BY NAME FROM _nb_tally_others({}, {}, {})', _nb_literal(rows),
        _nb_list_literal([_nb_each['name'] FOR _nb_each IN _nb_known]),
        _nb_list_literal([_nb_each['name'] FOR _nb_each IN _nb_known IF _nb_each['need'] = 'numbers']))))
  END)[1];

-- The part of that query for these `names` and for the pairs, if there are any.
CREATE OR REPLACE TEMP MACRO _nb_coarse_call(names, options) AS if(len(names) > 0 OR json_array_length(options, 'pairs') > 0,
  format(' UNION ALL BY NAME FROM _nb_tally_coarsely({}, {}::JSON)', _nb_list_literal(names), _nb_literal(options::VARCHAR)), '');

-- The tally of the table `rows`. `known` lists the `name, type` of the source's columns, `options` is JSON,
-- and the columns that it does not name have the role `others`, if that is not NULL. All are constants.
CREATE OR REPLACE TEMP MACRO _nb_tally(rows, known, options, others) AS TABLE
FROM query(list_transform([{options: options::JSON, others: coalesce(others, _nb_other_role(options::JSON))}],
  lambda _nb_asked: list_transform([list_transform([_nb_namings(_nb_asked['options'])], lambda _nb_named:
    [{name: _nb_each['name'], type: _nb_each['type'], need: _nb_need(_nb_each['name'], _nb_each['role'])}
      FOR _nb_each IN list_concat(
        [struct_insert(_nb_column, role := coalesce(
          _nb_named[list_position([lower(_nb_one['name']) FOR _nb_one IN _nb_named], lower(_nb_column['name']))]['role'],
          _nb_asked['others'])) FOR _nb_column IN known::STRUCT(name VARCHAR, type VARCHAR)[]],
        [{name: _nb_one['name'], type: NULL, role: _nb_one['role']} FOR _nb_one IN _nb_named])])[1]],
    lambda _nb_columns: _nb_tally_sql(rows, _nb_columns, _nb_asked['others'], _nb_asked['options'], false))[1])[1]);
