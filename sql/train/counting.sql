-- The statistics of group_by.sql in about half the time, for a table whose columns are known. A macro has no
-- way to say "once per column", so these write the text of a query.
-- For a table with a class y, labels a and b, and a number x, the query amounts to:
--
--   SELECT y, count(x), avg(x), var_pop(x) FROM rows GROUP BY y
--   UNION ALL BY NAME
--   SELECT y, a, b, count(*) FROM rows GROUP BY y, GROUPING SETS (a, b)
--
-- nb_train starts at _nb_count_source, at the end of this file. Python calls _nb_counting_sql directly.
-- Inside query() a dotted name is taken for a string, so struct fields are written x['name']. A list_transform
-- of one item names a value, which a macro's argument would work out again at every use.

-- A source's columns as a constant list of `name, type`. No query can be written from DESCRIBE's rows, so this
-- reads its plan, whose layout DuckDB does not promise. A plan sees no CTE, so the list is then empty. But if a CTE
-- has the name of a table, the list is the table's while the rows are the CTE's: the CTE hides the table.
CREATE OR REPLACE TEMP MACRO _nb_known_columns(source) AS coalesce(list_transform(
  [json_extract(json_serialize_plan('DESCRIBE ' || _nb_from(source)), '$.plans[0].children[0].collection.values')],
  lambda _nb_described: list_transform(
    list_zip(json_extract_string(_nb_described, '$[0][*].value'), json_extract_string(_nb_described, '$[1][*].value')),
    lambda _nb_pair: {name: _nb_pair[1], type: _nb_pair[2]}))[1], []);

-- Whether a source is a table of the database, which is cheap to read twice and gives the same rows again.
CREATE OR REPLACE TEMP MACRO _nb_is_stored_table(source) AS
  json_extract_string(json_serialize_plan('SELECT 1 FROM query_table(' || _nb_literal(source) || ')'),
    '$.plans[0].children[0].children[0].qname.path[0]') IS NOT DISTINCT FROM 'seq_scan';

-- Whether a source is the plain name of a table with under 50,000 rows. The optimizer answers count(*) from the
-- table's metadata. Where it does not, the answer is false, which costs only time.
CREATE OR REPLACE TEMP MACRO _nb_is_short_table(source) AS coalesce(CASE WHEN regexp_full_match(source, '\w+') THEN json_extract(
  json_serialize_plan('SELECT count(*) FROM ' || _nb_identifier(source), optimize := true),
  '$.plans[0].children[0].expressions[0][0].value.value')::BIGINT < 50000 END, false);

-- _nb_if_number, with NULL for NaN.
CREATE OR REPLACE TEMP MACRO _nb_unless_nan(cell) AS
  if(typeof(cell) IN ('DOUBLE', 'FLOAT'), nullif(try_cast(cell AS DOUBLE), 'NaN'), _nb_if_number(cell));

-- _nb_moment_table without stacking, which is quicker where every column is known to hold numbers, and no NaN.
CREATE OR REPLACE TEMP MACRO _nb_moments_side_by_side(numbers) AS TABLE
SELECT _nb_name AS name, _nb_class AS class, _nb_moments['rows'] AS n, _nb_moments['rows'] AS rows, _nb_moments AS moments
FROM (
  SELECT _nb_class, {rows: count(*)} AS _nb_rows, _nb_moments_of(COLUMNS(* EXCLUDE (_nb_class, _nb_weight)))
  FROM query_table(numbers) GROUP BY _nb_class
) UNPIVOT (_nb_moments FOR _nb_name IN (COLUMNS(* EXCLUDE (_nb_class))));

-- A list of pieces of SQL, joined. NULL if there are none. array_to_string would bind its argument twice.
CREATE OR REPLACE TEMP MACRO _nb_joined(pieces, separator) AS list_aggregate(pieces, 'string_agg', separator);

-- `read, key`: the SQL that reads the column `alias`, whose `type` is NULL if unknown, and a format for the SQL
-- that groups the result. Cells that a model cannot tell apart get one key: the times of an hour, and the numbers
-- of a bin, for which its lower edge stands. A FLOAT is binned as the decimal that it prints as.
CREATE OR REPLACE TEMP MACRO _nb_cell_sql(alias, type, role, edges) AS CASE
  WHEN edges IS NOT NULL AND coalesce(_nb_is_number(type), true) THEN {
    read: format(CASE type
      WHEN 'FLOAT' THEN 'nullif(try_cast({0}::VARCHAR AS DOUBLE), ''NaN'')'
      WHEN type THEN 'nullif(try_cast({0} AS DOUBLE), ''NaN'')'
      ELSE 'if(typeof({0}) = ''FLOAT'', _nb_parse_number({0}::VARCHAR), _nb_parse_number({0}))' END, alias),
    key: 'CASE ' || _nb_joined([format('WHEN {{0}} >= ''{0}''::DOUBLE THEN ''{0}''::DOUBLE', _nb_edge::VARCHAR)
      FOR _nb_edge IN list_reverse([-9e99] || edges)], ' ') || ' END'}
  ELSE {
    read: format(CASE
      WHEN type = 'VARCHAR' THEN '{0}::VARCHAR COLLATE "C"'
      WHEN type = 'TIMESTAMP' AND role = 'date' THEN 'date_trunc(''hour'', try_cast({0} AS TIMESTAMP))'
      WHEN coalesce(type SIMILAR TO '(DECIMAL|VARCHAR).*', true) THEN '_nb_text({0})'
      ELSE '{0}' END, alias),
    key: '{0}'}
END;

-- The query for the keys of some `cells` of the table `rows`, which are _nb_cell_sql with an `alias`.
CREATE OR REPLACE TEMP MACRO _nb_keys_sql(rows, cells, conversion) AS concat(
  'SELECT _nb_class, _nb_weight',
  _nb_joined([format(', (' || _nb_cell['key'] || '){1} AS {0}', _nb_cell['alias'], conversion) FOR _nb_cell IN cells], ''),
  ' FROM (SELECT _nb_class, _nb_weight',
  _nb_joined([format(', {} AS {}', _nb_cell['read'], _nb_cell['alias']) FOR _nb_cell IN cells], ''),
  ' FROM ', rows, ')');

-- The query that counts columns of the table `keys` by GROUPING SETS. Each of the `sets` has a `name`, a
-- `first` column and, for a pair, a `second`.
CREATE OR REPLACE TEMP MACRO _nb_grouping_sets_sql(keys, sets, options) AS format($sql$
  SELECT CASE {} END AS name, coalesce({}) AS value, coalesce({}) AS second, _nb_class AS class, {} AS n, count(*) AS rows
  FROM {} GROUP BY _nb_class, GROUPING SETS ({})$sql$,
  _nb_joined([format('WHEN grouping({}) = 0 THEN {}', _nb_set['first'], _nb_literal(_nb_set['name'])) FOR _nb_set IN sets], ' '),
  _nb_joined([_nb_set['first'] || '::VARCHAR' FOR _nb_set IN sets], ', '),
  coalesce(_nb_joined([_nb_set['second'] || '::VARCHAR' FOR _nb_set IN sets], ', '), 'NULL'),
  if((options ->> 'weight') IS NULL, 'count(*)', 'sum(_nb_weight)'), keys,
  _nb_joined([concat('(', _nb_set['first'], ', ' || _nb_set['second'], ')') FOR _nb_set IN sets], ', '));

-- A list of `name, alias, edges` for the columns of all the pairs in the options.
CREATE OR REPLACE TEMP MACRO _nb_paired_columns(options) AS flatten([[{
    name: _nb_name, alias: format('_nb_{}_{}', _nb_number, _nb_at),
    edges: coalesce(_nb_given_edges(options, format('{} × {}: {}', _nb_pair[1], _nb_pair[2], _nb_name)), _nb_given_edges(options, _nb_name))}
  FOR _nb_name, _nb_at IN _nb_pair] FOR _nb_pair, _nb_number IN _nb_pair_list(options)]);

-- The counts of the pairs in the options, from `_nb_read`. `types` is a JSON object of its columns' types.
CREATE OR REPLACE TEMP MACRO _nb_pair_counts(types, options) AS TABLE
WITH
_nb_pair_cells AS (
  FROM query(format('SELECT _nb_class, _nb_weight, {} FROM _nb_read', _nb_joined([
    format('coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, {})))) AS {}', _nb_literal(_nb_one['name']), _nb_one['alias'])
    FOR _nb_one IN _nb_paired_columns(options)], ', ')))
),
_nb_pair_keys AS (
  FROM query(list_transform([[
    struct_insert(_nb_cell_sql(_nb_one['alias'], (types::JSON::MAP(VARCHAR, VARCHAR))[lower(_nb_one['name'])], NULL, _nb_one['edges']),
      alias := _nb_one['alias']) FOR _nb_one IN _nb_paired_columns(options)]],
    lambda _nb_cells: _nb_keys_sql('_nb_pair_cells', _nb_cells, ''))[1])
)
FROM query(_nb_grouping_sets_sql('_nb_pair_keys', [
  {name: '_nb_pair ' || _nb_number, first: format('_nb_{}_1', _nb_number), second: format('_nb_{}_2', _nb_number)}
  FOR _nb_number IN generate_series(1, json_array_length(options, 'pairs')::INTEGER)], options));

-- The query that calls _nb_pair_counts, given a MAP of `types`, or an empty one if there are no pairs.
CREATE OR REPLACE TEMP MACRO _nb_pair_counts_sql(types, options) AS CASE
  WHEN json_array_length(options, 'pairs') > 0
    THEN format('FROM _nb_pair_counts({}, {})', _nb_literal(to_json(types)::VARCHAR), _nb_literal(options))
  ELSE 'SELECT NULL AS name WHERE false'
END;

-- A `schema`'s columns, each with its `alias` in SQL, its `role`, and `counted`: true if its values are counted,
-- false if at most its moments are taken, and NULL if it is unused.
-- Where no column has a heading, only the first can be row labels, so only its name matters.
CREATE OR REPLACE TEMP MACRO _nb_plan_columns(schema, options) AS list_transform(
  [list_bool_and([_nb_unnamed(_nb_column['name']) FOR _nb_column IN schema])], lambda _nb_headless: list_transform(
    [struct_insert(_nb_column, role := _nb_named_role(_nb_column['name'], options)) FOR _nb_column IN schema],
    lambda _nb_column, _nb_at: struct_insert(_nb_column, alias := _nb_identifier(_nb_column['name']),
      counted := (MAP {'all': true, 'labels': _nb_is_label(_nb_column['type'])})[
        _nb_values_needed(if(_nb_headless AND _nb_at > 1, 'x', _nb_column['name']), _nb_column['role'])])))[1];

-- The query for the statistics of the table `rows`, whose `columns` are these _nb_plan_columns. Over 60 grouping
-- sets would take gigabytes, so the columns of a wider table are stacked. Stacked rows cannot share a stream with
-- the moments, so they are read twice if they `can_be_reread`, and otherwise held. `stack_all` stacks the numbers
-- too, which takes the least planning. The table must then have exactly these columns.
CREATE OR REPLACE TEMP MACRO _nb_counting_sql(rows, columns, options, can_be_reread, stack_all) AS list_transform(
  [[struct_insert(_nb_cell_sql(_nb_column['alias'], _nb_column['type'], _nb_column['role'], _nb_column['edges']),
      name := _nb_column['name'], alias := _nb_column['alias'], first := _nb_column['alias'], second := NULL::VARCHAR)
    FOR _nb_column IN [struct_insert(_nb_column, edges := _nb_given_edges(options, _nb_column['name']))
      FOR _nb_column IN list_filter(columns, lambda _nb_column: _nb_column['counted'])]]],
  lambda _nb_cells: format($sql$
    WITH
    _nb_read AS {} MATERIALIZED (FROM {}),
    _nb_numbers AS (SELECT _nb_class, _nb_weight, {} FROM _nb_read),
    _nb_keys AS ({})
    FROM {} UNION ALL BY NAME {} UNION ALL BY NAME {}$sql$,
    CASE WHEN stack_all OR len(_nb_cells) <= 60 THEN '' WHEN can_be_reread THEN 'NOT' ELSE '' END, rows,
    coalesce(_nb_joined([
      if(_nb_column['counted'] IS NOT NULL AND _nb_is_number(_nb_column['type']),
        format(if(stack_all, '{0}::DOUBLE AS {0}', '_nb_unless_nan({0}) AS {0}'), _nb_column['alias']), NULL)
      FOR _nb_column IN columns], ', '), 'NULL::DOUBLE AS _nb_none'),
    _nb_keys_sql('_nb_read', _nb_cells, if(stack_all OR len(_nb_cells) > 60, '::VARCHAR', '')),
    CASE WHEN (options ->> 'weight') IS NOT NULL THEN '_nb_weighted_moment_table(''_nb_numbers'')'
      WHEN stack_all THEN '_nb_moment_table(''_nb_numbers'')'
      ELSE '_nb_moments_side_by_side(''_nb_numbers'')' END,
    CASE WHEN len(_nb_cells) = 0 THEN 'SELECT NULL AS name WHERE false'
      WHEN stack_all OR len(_nb_cells) > 60 THEN 'FROM _nb_count_table(''_nb_keys'')'
      ELSE _nb_grouping_sets_sql('_nb_keys', _nb_cells, options) END,
    _nb_pair_counts_sql(map_from_entries([(lower(_nb_column['name']), _nb_column['type']) FOR _nb_column IN columns]), options)))[1];

-- The counts that the query for a table would miss if a CTE hid that table: of columns that are not `known`, and
-- of labels in those that are known to be `uncounted`. Both are JSON lists. For the table itself these cells
-- are all NULL, and no row is read.
CREATE OR REPLACE TEMP MACRO _nb_hidden_counts(rows, known, uncounted) AS TABLE
WITH _nb_others AS (
  FROM (
    SELECT _nb_class, _nb_weight,
      _nb_text(COLUMNS(lambda _nb_name: NOT list_contains(known::JSON::VARCHAR[] || ['_nb_class', '_nb_weight'], _nb_name))),
      _nb_if_label(COLUMNS(lambda _nb_name: list_contains(uncounted::JSON::VARCHAR[] || ['_nb_none'], _nb_name)))
    FROM query_table(rows))
  WHERE strlen(coalesce(unpack(COLUMNS(* EXCLUDE (_nb_class, _nb_weight))))) >= 0
)
FROM _nb_count_table('_nb_others');

-- The statistics of the table `rows`, which has the rows of `_nb_classed`. Its JSON `schema` may be that
-- of a table which a CTE hides, so an empty union supplies any column that the rows lack.
CREATE OR REPLACE TEMP MACRO _nb_count_known_table(rows, source, schema, options) AS TABLE
FROM query(list_transform([_nb_plan_columns(schema::JSON::STRUCT(name VARCHAR, type VARCHAR)[], options)], lambda _nb_columns: format(
  'FROM ({}) UNION ALL BY NAME FROM _nb_hidden_counts(''_nb_classed'', {}, {})',
  _nb_counting_sql(
    format('{} UNION ALL BY NAME SELECT {} WHERE false', rows, _nb_joined(['NULL AS ' || _nb_column['alias'] FOR _nb_column IN _nb_columns], ', ')),
    _nb_columns, options, _nb_is_stored_table(source), false),
  _nb_literal(to_json(json_extract_string(schema, '$[*].name'))::VARCHAR),
  _nb_literal(to_json([if(NOT _nb_column['counted'], _nb_column['name'], '') FOR _nb_column IN _nb_columns])::VARCHAR)))[1]);

-- Whether a column may be left uncounted as an identifier.
CREATE OR REPLACE TEMP MACRO _nb_may_identify(name) AS name = '_nb_none' OR _nb_named_like_id(name);

-- Whether a group has far over 1,000 values, and no fractions among them.
CREATE OR REPLACE TEMP MACRO _nb_are_many_keys(cell) AS
  approx_count_distinct(cell) > 2000 AND bool_or(try_cast(cell AS DOUBLE) % 1 <> 0) IS NOT true;

-- One row, `identifiers`: the open columns that the first rows show to be such. Counting those would take
-- millions of groups, and so would a target that is an identifier, which stops the query here.
CREATE OR REPLACE TEMP MACRO _nb_check_first_rows(rows, options) AS TABLE
SELECT if(approx_count_distinct(r._nb_spelt) > 2000, error(_nb_too_many_classes(options)), list_filter(
  list_where(any_value(r._nb_names), [unpack(_nb_are_many_keys(COLUMNS(* EXCLUDE (_nb_spelt, _nb_names))))]),
  lambda _nb_name: _nb_named_role(_nb_name, options) = 'open')) AS identifiers
FROM (
  SELECT COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), lower(trim(_nb_class::VARCHAR)) AS _nb_spelt,
    [unpack(alias(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name))))] AS _nb_names
  FROM query_table(rows) LIMIT 20000) r;

-- A cell, or NULL if its column is one of `names`.
CREATE OR REPLACE TEMP MACRO _nb_unless_among(cell, names) AS CASE WHEN NOT list_contains(names, alias(cell)) THEN cell END;

-- The rows, with NULL in the identifiers that _nb_check_first_rows found.
CREATE OR REPLACE TEMP MACRO _nb_without_identifiers(rows, first_rows) AS TABLE
SELECT COLUMNS(lambda _nb_name: _nb_name <> '_nb_identifiers' AND NOT _nb_may_identify(_nb_name)),
  _nb_unless_among(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), _nb_identifiers)
FROM query_table(rows), (SELECT f.identifiers AS _nb_identifiers FROM query_table(first_rows) f);

-- The statistics of `_nb_classed`, the rows of `source`, without the identifiers that `_nb_first_rows` lists.
CREATE OR REPLACE TEMP MACRO _nb_count_source(source, options) AS TABLE
FROM query(list_transform([_nb_known_columns(source)], lambda _nb_schema: format(
  'WITH _nb_kept AS NOT MATERIALIZED (FROM {0}) FROM '
    || if(len(_nb_schema) = 0, '_nb_count_any_table(''_nb_kept'', {3})', '_nb_count_known_table(''_nb_kept'', {1}, {2}, {3})'),
  if(NOT list_bool_or([_nb_named_like_id(_nb_column['name']) FOR _nb_column IN _nb_schema]),
    '_nb_classed', '_nb_without_identifiers(''_nb_classed'', ''_nb_first_rows'')'),
  _nb_literal(source), _nb_literal(to_json(_nb_schema)::VARCHAR), _nb_literal(options)))[1]);
