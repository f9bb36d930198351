-- What nb_train's options say, before any row is read. They travel as one JSON object. Two of its keys are not
-- for users: `terms` lists exactly which date parts and extra tables of tokens to count, and `formats_applied` says that
-- Python has already read the cells.

-- An option's list of names. One name may stand for a list of it.
CREATE OR REPLACE TEMP MACRO _nb_names(option) AS
  if(json_type(option) NOT IN ('ARRAY', 'NULL'), [option ->> '$'], option::VARCHAR[]);

-- A list of `name, role` for the columns that the options name. The role 'open' leaves it to the values, and
-- such entries come last.
CREATE OR REPLACE TEMP MACRO _nb_named_columns(options) AS flatten(list_transform(
  list_concat(
    [{option: 'target', name: 'target'}, {option: 'weight', name: 'weight'}, {option: 'exclude', name: 'ignored'}],
    [{option: _nb_kind['option'], name: _nb_kind['name']} FOR _nb_kind IN _nb_kind_list() IF _nb_kind['read_as'] IS NOT NULL],
    [{option: 'edges', name: 'binned'}, {option: 'pairs', name: 'open'}, {option: 'features', name: 'open'}]),
  lambda _nb_role: list_transform(
    CASE _nb_role['option']
      WHEN 'pairs' THEN json_extract_string(options, '$.pairs[*][*]')
      -- The edges of a column within a pair are keyed 'a × b: a'.
      WHEN 'edges' THEN list_filter(json_keys(options, '$.edges'), lambda _nb_key: _nb_key NOT LIKE '% × %: %')
      ELSE _nb_names(json_extract(options, _nb_role['option'])) END,
    lambda _nb_name: {name: coalesce(_nb_name, 'NULL'), role: _nb_role['name']})));

-- The settings that a model stores, with their defaults. One of the wrong type is NULL.
CREATE OR REPLACE TEMP MACRO _nb_chosen_settings(options) AS {
  alpha: try_cast(coalesce(options ->> 'alpha', '1') AS DOUBLE),
  case_sensitive: try_cast(coalesce(options ->> 'case_sensitive', 'false') AS BOOLEAN),
  text_model: coalesce(options ->> 'text_model', 'multinomial'),
  ngrams: try_cast(coalesce(options ->> 'ngrams', '1') AS DOUBLE),
  min_count: try_cast(coalesce(options ->> 'min_count', '1') AS DOUBLE),
  smoothing: coalesce(options ->> 'smoothing', 'laplace'),
  letters: try_cast(coalesce(options ->> 'letters', '0') AS DOUBLE)};

-- What is wrong with the options, or NULL. `settings` are their _nb_chosen_settings.
CREATE OR REPLACE TEMP MACRO _nb_options_fault(options, settings) AS CASE
  WHEN (options ->> 'target') IS NULL OR 'ARRAY' IN (json_type(options, 'target'), json_type(options, 'weight'))
    THEN 'The target and the weight are each the name of one column, as in nb_train(''days'', ''play'', weight := ''n'').'
  WHEN json_type(options, 'group_by') = 'ARRAY' THEN 'group_by is the name of one column, or '''' for no groups.'
  WHEN NOT coalesce(settings['alpha'] BETWEEN 0 AND 1e100, false) THEN _nb_alpha_fault(options ->> 'alpha')
  WHEN settings['case_sensitive'] IS NULL THEN 'case_sensitive must be true or false.'
  WHEN NOT list_contains(_nb_text_models(), settings['text_model'])
    THEN format('text_model must be one of {}, not ''{}''.', _nb_listed(_nb_text_models()), settings['text_model'])
  WHEN coalesce(settings['ngrams'], 0) NOT IN (1, 2) THEN 'ngrams must be 1 (words) or 2 (words and adjacent pairs).'
  WHEN coalesce(settings['letters'], 1) NOT IN (0, 3, 4, 5, 6)
    THEN 'letters is the length of the runs of letters to count: 3 to 6, or 0 for none.'
  WHEN settings['letters'] > 0 AND (options ->> 'vocabulary') IS NOT NULL
    THEN 'A vocabulary lists the only words to count, so it cannot be given with letters. Leave one of them out.'
  WHEN NOT coalesce(settings['min_count'] BETWEEN 0 AND 1e100, false) THEN 'min_count must be a number, 0 or more.'
  WHEN (options ->> 'edges') IS NOT NULL AND NOT regexp_full_match(
    json_extract(options, '$.edges.*')::VARCHAR || json_type(options, '$.edges'), '\[(\[[-+\d.e,]*\],? ?)*\]OBJECT')
    THEN 'edges must be finite numbers for each column, as in MAP {''age'': [18, 65]}.'
  WHEN json_type(options, '$.pairs') NOT IN ('ARRAY', 'NULL') OR NOT list_has_all([2], json_array_length(options, '$.pairs[*]'))
    OR list_position(json_extract_string(options, '$.pairs[*][*]'), NULL) > 0
    THEN 'pairs must be a list of lists of two columns, as in [[''outlook'', ''windy'']].'
  ELSE _nb_smoothing_fault(settings['smoothing'], settings['alpha'], settings['text_model'])
END;

-- What is wrong with a list of _nb_named_columns, or NULL: a column has two roles. `names` are theirs in lower case.
CREATE OR REPLACE TEMP MACRO _nb_roles_fault(named, names) AS list_min(list_transform(
  [[_nb_one['name'], named[list_position(names, names[_nb_at])]['role'], _nb_one['role']] FOR _nb_one, _nb_at IN named],
  lambda _nb_its: CASE WHEN if(_nb_its[3] = 'open', _nb_its[2] IN ('target', 'weight'), _nb_its[2] <> _nb_its[3]) THEN format(
    'Column ''{}'' cannot be {} and {} at once.', _nb_its[1], _nb_its[2], replace(_nb_its[3], 'open', 'a feature')) END));

-- The options as every other macro takes them. Each setting is filled in, `named` lists every column that they
-- mention, and `names` and `roles` list, in lower case, those that they give a role. Stops on a fault in them.
CREATE OR REPLACE TEMP MACRO _nb_checked_options(options) AS list_transform(
  [{given: _nb_given, settings: _nb_chosen_settings(_nb_given), named: _nb_named_columns(_nb_given)} FOR _nb_given IN [options::JSON]],
  lambda _nb_all: list_transform([[lower(_nb_one['name']) FOR _nb_one IN _nb_all['named']]], lambda _nb_names: coalesce(
    error(coalesce(_nb_options_fault(_nb_all['given'], _nb_all['settings']), _nb_roles_fault(_nb_all['named'], _nb_names)))::JSON,
    json_merge_patch(_nb_all['given'], to_json(_nb_all['settings']), to_json({
      named: [_nb_one['name'] FOR _nb_one IN _nb_all['named']] || [nullif(_nb_all['given'] ->> 'group_by', '')],
      names: _nb_names, roles: [_nb_one['role'] FOR _nb_one IN _nb_all['named']]}))))[1])[1];

-- The role that the options give a column. One that they do not name is open, unless `features` shuts it out.
CREATE OR REPLACE TEMP MACRO _nb_named_role(name, options) AS coalesce(
  json_extract_string(options, '$.roles[*]')[list_position(json_extract_string(options, '$.names[*]'), lower(_nb_exact(name)))],
  if((options ->> 'features') IS NULL, 'open', 'ignored'));

-- A table's columns as `position, name, type, role`, with the roles that the options give them.
-- Stops if a name in the options is no column.
CREATE OR REPLACE TEMP MACRO _nb_named_roles(source, options) AS TABLE
SELECT c.*, _nb_named_role(c.name, options) AS role
FROM (
  SELECT unnest(if(len(s.absent) = 0, s.columns,
    error(format('There is no column {}. The columns are {}.', _nb_listed(s.absent), _nb_listed(s.names)))), recursive := true)
  FROM (
    SELECT s.*, list_sort(list_distinct(list_filter(json_extract_string(options, '$.named[*]'),
      lambda _nb_name: NOT list_contains(s.keys, lower(_nb_name)))), 'ASC') AS absent
    FROM (
      SELECT list(_nb_column) AS columns, list(_nb_column.name) AS names, list(lower(_nb_exact(_nb_column.name))) AS keys
      FROM _nb_schema(source) _nb_column) s) s) c;

-- The edges given under this name, in any case, in order; or NULL.
CREATE OR REPLACE TEMP MACRO _nb_given_edges(options, name) AS list_sort(list_distinct(
  json_extract(options, '$.edges.*')[list_position(
    [lower(_nb_key) FOR _nb_key IN json_keys(options, '$.edges')], lower(name))]::DOUBLE[]), 'ASC');

-- The pairs in the options, each a list of two names.
CREATE OR REPLACE TEMP MACRO _nb_pair_list(options) AS json_extract(options, '$.pairs[*]')::VARCHAR[][];

-- Whether the options want a term that is not named after its column. Without `terms`, `usually` decides.
CREATE OR REPLACE TEMP MACRO _nb_wants_term(options, term, usually) AS coalesce(
  list_contains([lower(_nb_term) FOR _nb_term IN json_extract(options, 'terms')::VARCHAR[]], lower(term)), usually);
