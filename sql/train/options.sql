-- What nb_train's options say, before any row is read. They travel as one JSON object.

-- An option's list of names. One name may stand for a list of it.
CREATE OR REPLACE TEMP MACRO _nb_names(option) AS
  if(json_type(option) NOT IN ('ARRAY', 'NULL'), [option ->> '$'], option::VARCHAR[]);

-- A `name, role` entry for each column that the options name. The role 'open' leaves it to the values.
CREATE OR REPLACE TEMP MACRO _nb_namings(options) AS flatten(list_transform(
  list_concat(
    [{option: 'target', name: 'target'}, {option: 'weight', name: 'weight'}, {option: 'exclude', name: 'ignored'}],
    [{option: _nb_kind['option'], name: _nb_kind['name']} FOR _nb_kind IN _nb_kind_list() IF _nb_kind['read_as'] IS NOT NULL],
    [{option: 'edges', name: 'binned'}, {option: 'pairs', name: 'open'}, {option: 'features', name: 'open'}]),
  lambda _nb_role: list_transform(
    CASE _nb_role['option']
      WHEN 'pairs' THEN json_extract_string(options, '$.pairs[*][*]')
      -- The edges of a pair's side are keyed 'a × b: a'.
      WHEN 'edges' THEN list_filter(json_keys(options, '$.edges'), lambda _nb_key: _nb_key NOT LIKE '% × %: %')
      ELSE _nb_names(json_extract(options, _nb_role['option'])) END,
    lambda _nb_name: {name: _nb_name, role: _nb_role['name']})));

-- The role of a column that no option names: `features` shuts it out.
CREATE OR REPLACE TEMP MACRO _nb_other_role(options) AS if((options ->> 'features') IS NULL, 'open', 'ignored');

-- `position, name, type, role, fault`: the source's columns with the roles that the options give them,
-- and with no position each name that is no column. `given` is a one-row table of `options`.
CREATE OR REPLACE TEMP MACRO _nb_given_roles(source, given) AS TABLE
SELECT c.position, coalesce(c.name, n.name) AS name, c.type,
  coalesce(n.roles[1], if(n.chosen, 'open', NULL), _nb_other_role(g.options)) AS role,
  if(len(n.roles) > 1 OR (n.chosen AND n.roles[1] IN ('target', 'weight')),
    format('Column ''{}'' cannot be {} and {} at once.', n.name, n.roles[1], coalesce(n.roles[2], 'a feature')), NULL) AS fault
FROM _nb_schema(source) c
FULL JOIN (
  SELECT min(coalesce(n.name, 'NULL')) AS name, bool_or(n.role = 'open') AS chosen,
    list_sort(list_distinct(list(nullif(n.role, 'open'))), 'ASC') AS roles
  FROM (SELECT unnest(_nb_namings(g.options), recursive := true) FROM query_table(given) g) n
  GROUP BY lower(_nb_exact(n.name))) n ON lower(_nb_exact(c.name)) = lower(n.name)
CROSS JOIN query_table(given) g;

-- One row, `open`: the columns whose role is left to their values, from _nb_given_roles. Stops on a fault in those.
CREATE OR REPLACE TEMP MACRO _nb_open_columns(columns) AS TABLE
SELECT CASE
  WHEN len(c.absent) > 0 THEN error(format('There is no column {}. The columns are {}.', _nb_listed(c.absent),
    _nb_listed([_nb_column[2] FOR _nb_column IN c.present])))
  WHEN c.fault IS NOT NULL THEN error(c.fault)
  ELSE coalesce(c.open, []) END AS open
FROM (
  SELECT list(c.name) FILTER (c.role = 'open') AS open, min(c.fault) AS fault,
    list_sort(list(c.name) FILTER (c.position IS NULL), 'ASC') AS absent,
    list_sort(list((c.position, c.name)) FILTER (c.position > 0), 'ASC') AS present
  FROM query_table(columns) c) c;

-- The settings that a model stores, with their defaults. One of the wrong type is NULL.
CREATE OR REPLACE TEMP MACRO _nb_chosen_settings(options) AS {
  alpha: try_cast(coalesce(options ->> 'alpha', '1') AS DOUBLE),
  case_sensitive: try_cast(coalesce(options ->> 'case_sensitive', 'false') AS BOOLEAN),
  text_model: coalesce(options ->> 'text_model', 'multinomial'),
  ngrams: try_cast(coalesce(options ->> 'ngrams', '1') AS DOUBLE),
  min_count: try_cast(coalesce(options ->> 'min_count', '1') AS DOUBLE),
  smoothing: coalesce(options ->> 'smoothing', 'laplace'),
  letters: try_cast(coalesce(options ->> 'letters', '0') AS DOUBLE)};

-- What is wrong with the options, columns aside, or NULL. `settings` are their _nb_chosen_settings.
CREATE OR REPLACE TEMP MACRO _nb_options_fault(options, settings) AS CASE
  WHEN (options ->> 'target') IS NULL OR 'ARRAY' IN (json_type(options, 'target'), json_type(options, 'weight'))
    THEN 'The target and the weight are each the name of one column, as in nb_train(''days'', ''play'', weight := ''n'').'
  WHEN NOT coalesce(settings['alpha'] BETWEEN 0 AND 1e100, false) THEN _nb_alpha_fault(options ->> 'alpha')
  WHEN settings['case_sensitive'] IS NULL THEN 'case_sensitive must be true or false.'
  WHEN NOT list_contains(_nb_text_models(), settings['text_model'])
    THEN format('text_model must be one of {}, not ''{}''.', _nb_listed(_nb_text_models()), settings['text_model'])
  WHEN _nb_smoothing_fault(settings['smoothing'], settings['alpha'], settings['text_model']) IS NOT NULL
    THEN _nb_smoothing_fault(settings['smoothing'], settings['alpha'], settings['text_model'])
  WHEN coalesce(settings['letters'], 1) NOT IN (0, 3, 4, 5, 6)
    THEN 'letters is the length of the runs of letters to count: 3 to 6, or 0 for none.'
  WHEN settings['letters'] > 0 AND (options ->> 'vocabulary') IS NOT NULL
    THEN 'A vocabulary lists the only words to count, so it cannot be given with letters. Leave one of them out.'
  WHEN json_type(options, 'group_by') = 'ARRAY' THEN 'group_by is the name of one column, or '''' for no groups.'
  WHEN coalesce(settings['ngrams'], 0) NOT IN (1, 2) THEN 'ngrams must be 1 (words) or 2 (words and adjacent pairs).'
  WHEN NOT coalesce(settings['min_count'] BETWEEN 0 AND 1e100, false) THEN 'min_count must be a number, 0 or more.'
  WHEN (options ->> 'edges') IS NOT NULL AND NOT regexp_full_match(
    json_extract(options, '$.edges.*')::VARCHAR || json_type(options, '$.edges'), '\[(\[[-+\d.e,]*\],? ?)*\]OBJECT')
    THEN 'edges must be finite numbers for each column, as in MAP {''age'': [18, 65]}.'
  WHEN json_type(options, '$.pairs') NOT IN ('ARRAY', 'NULL') OR NOT list_has_all([2], json_array_length(options, '$.pairs[*]'))
    THEN 'pairs must be a list of lists of two columns, as in [[''outlook'', ''windy'']].'
END;

-- One row, `options, settings`. Stops on a fault in them.
CREATE OR REPLACE TEMP MACRO _nb_sound_options(options) AS TABLE
SELECT coalesce(error(_nb_options_fault(c.chosen, c.settings))::JSON, c.chosen) AS options, c.settings
FROM (SELECT c.chosen, _nb_chosen_settings(c.chosen) AS settings FROM (SELECT options::JSON AS chosen) c) c;

-- The parts (see _nb_model_of) that a model with these options may have, before its rows are known.
CREATE OR REPLACE TEMP MACRO _nb_possible_parts(options) AS list_transform([options::JSON], lambda _nb_options: [
  'words', 'enums', 'readings',
  if(coalesce(_nb_options ->> 'binned', _nb_options ->> 'edges') IS NULL, '', 'bins'),
  if((_nb_options ->> 'dates') IS NULL, '', 'dates'),
  if((_nb_options ->> 'pairs') IS NULL, '', 'pairs')])[1];

-- The edges given under this name, in any case, in order; or NULL.
CREATE OR REPLACE TEMP MACRO _nb_given_edges(options, name) AS list_sort(list_distinct(
  json_extract(options, '$.edges.*')[list_position(
    [lower(_nb_key) FOR _nb_key IN json_keys(options, '$.edges')], lower(name))]::DOUBLE[]), 'ASC');
