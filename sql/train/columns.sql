-- What a column's name and nb_train's options say about it, before any row is read.

-- A column's name as lower-case words: PassengerId is "passenger id".
CREATE OR REPLACE TEMP MACRO _nb_name_words(name) AS trim(lower(regexp_replace(
  regexp_replace(name, '([a-z])([A-Z])', '\1 \2', 'g'), '[ -/:-@\[-`{-~]+', ' ', 'g')));

-- Whether a column is named like an identifier: id, row_id, PassengerId, but not paid.
CREATE OR REPLACE TEMP MACRO _nb_named_identifier(name) AS
  regexp_matches(_nb_name_words(name), '(^| )(id|uuid|guid)$|^id ');

-- Whether a column's numbers are labels, by its name.
CREATE OR REPLACE TEMP MACRO _nb_named_code(name) AS _nb_named_identifier(name)
  OR regexp_matches(_nb_name_words(name), '(^| )(zip|zipcode|postcode|code)$');

-- Whether a column is named like a row number, or has a name that a reader made up for it.
CREATE OR REPLACE TEMP MACRO _nb_named_counter(name) AS regexp_full_match(_nb_name_words(name),
  '|tid|(s |sl |sr |serial |row )?(no|nr|num|number)|row|index|idx|(column|col|c|unnamed) ?\d+');

-- A `name, role` entry for each of an option's columns.
CREATE OR REPLACE TEMP MACRO _nb_naming(names, role) AS
  list_transform(coalesce(names::VARCHAR[], []), lambda _nb_name: {name: _nb_name, role: role});

-- Every column that the options name, with its role. The role 'open' leaves it to the values.
CREATE OR REPLACE TEMP MACRO _nb_namings(
  target, weight, features, "exclude", categorical, "numeric", "text", binned, edges
) AS list_concat(
  _nb_naming([target], 'target'), _nb_naming(if(weight IS NULL, [], [weight]), 'weight'),
  _nb_naming("exclude", 'ignored'), _nb_naming(categorical, 'categorical'),
  _nb_naming("numeric", 'numeric'), _nb_naming("text", 'text'), _nb_naming(binned, 'binned'),
  _nb_naming(map_keys(edges::MAP(VARCHAR, DOUBLE[])), 'binned'), _nb_naming(features, 'open'));

-- A column's role by the options. `features` shuts out the columns that no option names.
CREATE OR REPLACE TEMP MACRO _nb_given_role(name, namings, features) AS coalesce(
  list_filter(namings, lambda _nb_named: lower(_nb_named['name']) = lower(name))[1].role,
  if(features IS NULL, 'open', 'ignored'));

-- What training needs of a column: its 'moments', the 'counts' of its values (from which any
-- role can follow), the counts unless it proves to be an 'identifier', or 'nothing'.
CREATE OR REPLACE TEMP MACRO _nb_need(name, type, role) AS CASE
  WHEN role IN ('target', 'weight', 'ignored') THEN 'nothing'
  WHEN role = 'numeric' AND _nb_is_number(type) THEN 'moments'
  WHEN role <> 'open' THEN 'counts'
  WHEN NOT (_nb_is_number(type) OR _nb_is_label(type)) THEN 'nothing'
  WHEN _nb_named_identifier(name) THEN 'identifier'
  WHEN _nb_is_label(type) OR _nb_named_code(name) THEN 'counts'
  ELSE 'moments'
END;

-- A column by its name in any case, and the NULL column `_nb_none`, which keeps the choice from
-- being empty when the name is wrong.
CREATE OR REPLACE TEMP MACRO _nb_is_column(candidate, name) AS
  candidate = '_nb_none' OR coalesce(lower(candidate) = lower(name), false);
