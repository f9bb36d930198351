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
SELECT _nb_name AS name, _nb_class AS class, _nb_group['rows'] AS n, _nb_group['rows'] AS rows,
  _nb_group['moments'] AS moments
FROM (
  SELECT _nb_class, _nb_counted_moments(COLUMNS(* EXCLUDE (_nb_class, _nb_weight)))
  FROM query_table(numbers) GROUP BY _nb_class
) UNPIVOT (_nb_group FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class))));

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

-- What to take of a column, by its `need` and `type`: its 'counts', its 'moments', both or neither.
CREATE OR REPLACE TEMP MACRO _nb_takes(need, type) AS {
  counts: need = 'counts' OR (need = 'either' AND _nb_is_label(type)), moments: need <> 'nothing' AND _nb_is_number(type)};

-- The query for the tally of `_nb_read`, column by column. `columns` lists their `name, type, need, takes`,
-- and `options` is JSON.
CREATE OR REPLACE TEMP MACRO _nb_each_column_sql(columns, options) AS format($sql$
  WITH _nb_numbers AS (SELECT _nb_class, _nb_weight, 0e0 AS _nb_rows {} FROM _nb_read)
  FROM {} {} {}$sql$,
  array_to_string([format(', nullif(_nb_if_number({0}), ''NaN'') AS {0}', _nb_identifier(_nb_each['name']))
    FOR _nb_each IN columns IF _nb_each['takes']['moments']], ''),
  _nb_moments_call(options, '_nb_moments_abreast(''_nb_numbers'')'),
  array_to_string([format($sql$
    UNION ALL BY NAME
    SELECT {} AS name, {} AS value, _nb_class AS class, {} AS n, count(*) AS rows
    FROM (SELECT _nb_class, _nb_weight, {}{} AS cell FROM _nb_read) GROUP BY _nb_class, cell$sql$,
    _nb_literal(_nb_each['name']), if(_nb_each['type'] LIKE 'DECIMAL%', '_nb_text(cell)', 'cell::VARCHAR'),
    if((options ->> 'weight') IS NULL, 'count(*)', 'sum(_nb_weight)'),
    _nb_identifier(_nb_each['name']), if(_nb_each['type'] = 'VARCHAR', '::VARCHAR COLLATE "C"', ''))
    FOR _nb_each IN columns IF _nb_each['takes']['counts']], ''),
  _nb_coarse_call([_nb_each['name'] FOR _nb_each IN columns IF _nb_each['need'] = 'coarse'], options));

-- The same by group_by.sql's two queries, given only the columns that each needs. With few rows or many
-- columns, a hash table for each column costs more than stacking does.
CREATE OR REPLACE TEMP MACRO _nb_stacked_sql(columns, options) AS format($sql$
  WITH
  _nb_labels AS (SELECT _nb_class, _nb_weight, NULL::VARCHAR AS _nb_none {} FROM _nb_read),
  _nb_numbers AS (SELECT _nb_class, _nb_weight, 0e0 AS _nb_rows {} FROM _nb_read)
  FROM _nb_count_table('_nb_labels') UNION ALL BY NAME FROM {} {}$sql$,
  array_to_string([format(if(_nb_each['type'] LIKE 'DECIMAL%', ', _nb_text({0}) AS {0}', ', {0}::VARCHAR COLLATE "C" AS {0}'),
    _nb_identifier(_nb_each['name'])) FOR _nb_each IN columns IF _nb_each['takes']['counts'] OR _nb_each['need'] = 'coarse'], ''),
  array_to_string([format(', {0}::DOUBLE AS {0}', _nb_identifier(_nb_each['name']))
    FOR _nb_each IN columns IF _nb_each['takes']['moments']], ''),
  _nb_moments_call(options, '_nb_moment_table(''_nb_numbers'')'), _nb_coarse_call([], options));

-- The part of those queries for these `names` and for the pairs, if there are any.
CREATE OR REPLACE TEMP MACRO _nb_coarse_call(names, options) AS if(len(names) > 0 OR json_array_length(options, 'pairs') > 0,
  format(' UNION ALL BY NAME FROM _nb_tally_coarsely({}, {}::JSON)', _nb_list_literal(names), _nb_literal(options::VARCHAR)), '');

-- The query for the tally of the table `rows`. `known` lists columns as above, and `named` the `name, need`
-- of those in the options. With none known, or over 60, it is the static one. The known columns may be those
-- of a hidden table, so padding supplies any that the rows lack. A pruned reader would stop `_nb_read`
-- streaming, so _nb_tally_others reads the rows itself.
CREATE OR REPLACE TEMP MACRO _nb_tally_sql(rows, known, named, others, options) AS CASE
  WHEN len([1 FOR _nb_each IN known IF _nb_each['need'] <> 'nothing']) BETWEEN 1 AND 60 THEN format($sql$
    WITH _nb_read AS MATERIALIZED (FROM {0} UNION ALL BY NAME SELECT NULL AS _nb_none {1} WHERE false)
    FROM ({2}) UNION ALL BY NAME FROM _nb_tally_others('{0}', {3}, {4})$sql$,
    rows, array_to_string([', NULL AS ' || _nb_identifier(_nb_each['name']) FOR _nb_each IN known], ''),
    _nb_each_column_sql(known, options), _nb_list_literal([_nb_each['name'] FOR _nb_each IN known]),
    _nb_list_literal([_nb_each['name'] FOR _nb_each IN known IF _nb_each['need'] = 'either' AND NOT _nb_each['takes']['counts']]))
  ELSE format($sql$
    WITH _nb_read AS MATERIALIZED (FROM {})
    FROM _nb_tally_columns('_nb_read', {{names: {}, needs: {}, others: '{}'}}, {}) {}$sql$,
    rows, _nb_list_literal([lower(_nb_each['name']) FOR _nb_each IN named]),
    _nb_list_literal([_nb_each['need'] FOR _nb_each IN named]), others,
    _nb_literal(_nb_moments_call(options, '_nb_moment_table(''_nb_numbers'')')), _nb_coarse_call([], options))
END;

-- `name, type, need, takes` for each of the `known` columns, and with no type for each of the `namings`.
CREATE OR REPLACE TEMP MACRO _nb_needs(known, namings, others) AS list_transform(
  list_transform(list_concat(
    list_transform(known::STRUCT(name VARCHAR, type VARCHAR)[], lambda _nb_column: struct_insert(_nb_column, role := coalesce(
      namings[list_position([lower(_nb_one['name']) FOR _nb_one IN namings], lower(_nb_column['name']))]['role'], others))),
    [{name: _nb_one['name'], type: NULL, role: _nb_one['role']} FOR _nb_one IN namings]),
    lambda _nb_column: struct_insert(_nb_column, need := _nb_need(_nb_column['name'], _nb_column['role']))),
  lambda _nb_column: struct_insert(_nb_column, takes := _nb_takes(_nb_column['need'], _nb_column['type'])));

-- The tally of the table `rows`, given as constants the `name, type` of its `known` columns and the `options`.
-- Each list_transform of one item names a value, which a macro's argument would work out at every use.
CREATE OR REPLACE TEMP MACRO _nb_tally(rows, known, options) AS TABLE
FROM query(list_transform([options::JSON], lambda _nb_options:
  list_transform([{named: _nb_namings(_nb_options), others: _nb_other_role(_nb_options)}], lambda _nb_roles:
    list_transform([_nb_needs(known, _nb_roles['named'], _nb_roles['others'])], lambda _nb_all:
      _nb_tally_sql(rows, _nb_all[:-len(_nb_roles['named']) - 1], _nb_all[-len(_nb_roles['named']):], _nb_roles['others'], _nb_options)
    )[1])[1])[1]);
