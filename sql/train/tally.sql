-- The one pass over the training rows. Its result, the tally, has all that any role needs:
--   name, value, class, n, rows           a counted value
--   name, class, n, rows, moments         a group of numbers; under the name `_nb_rows`, of rows
--   the same and `weighted`               a group of numbers whose rows have weights
--   name, value, second, class, n, rows   two values together, under the name `_nb_pair 1` and so on
-- Whoever has split a text already can give its words as values, with 'word' for `second`, and its
-- documents as the value '.'.

-- A column by its name in any case, and the NULL column `_nb_none`, which keeps the choice from
-- being empty when the name is wrong.
CREATE OR REPLACE TEMP MACRO _nb_is_column(candidate, name) AS
  candidate = '_nb_none' OR coalesce(lower(candidate) = lower(name::VARCHAR), false);

-- A cell in its own type, compared byte by byte. COLLATE would refuse any type but text.
CREATE OR REPLACE TEMP MACRO _nb_uncollated(cell) AS cast_to_type(cell, replace_type(
  replace_type(replace_type(if(false, cell, NULL), NULL::VARCHAR, NULL::BLOB), NULL, NULL::BLOB),
  NULL::BLOB, NULL::VARCHAR COLLATE "C"));

-- A source's rows after `_nb_class` and `_nb_weight`, and before `_nb_none`.
CREATE OR REPLACE TEMP MACRO _nb_training_rows(source, target, weight) AS TABLE
SELECT * REPLACE (_nb_uncollated(_nb_class) AS _nb_class, _nb_row_weight(_nb_weight, weight) AS _nb_weight)
FROM (
  SELECT coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, target)))) AS _nb_class,
    coalesce(unpack(COLUMNS(lambda _nb_name: _nb_is_column(_nb_name, weight)))) AS _nb_weight, *
  FROM (SELECT *, NULL AS _nb_none FROM query_table(source)));

-- Whether a column may be blanked as an identifier.
CREATE OR REPLACE TEMP MACRO _nb_may_identify(name) AS name = '_nb_none' OR _nb_named_key(name);

-- Whether a group has far over 1,000 values, and no fractions among them.
CREATE OR REPLACE TEMP MACRO _nb_are_many_keys(cell) AS
  approx_count_distinct(cell) > 2000 AND bool_or(try_cast(cell AS DOUBLE) % 1 <> 0) IS NOT true;

-- One row on the first rows, to spare a count of millions: roughly how many `classes` they have, and
-- the columns that they show to be `identifiers`.
CREATE OR REPLACE TEMP MACRO _nb_first_look(rows) AS TABLE
SELECT approx_count_distinct(r._nb_spelt) AS classes, list_where(any_value(r._nb_names),
  [unpack(_nb_are_many_keys(COLUMNS(* EXCLUDE (_nb_spelt, _nb_names))))]) AS identifiers
FROM (
  SELECT COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), lower(trim(_nb_class::VARCHAR)) AS _nb_spelt,
    [unpack(alias(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name))))] AS _nb_names
  FROM query_table(rows) LIMIT 20000) r;

-- A cell, or NULL if its column is one of `names`.
CREATE OR REPLACE TEMP MACRO _nb_unless_among(cell, names) AS CASE WHEN NOT list_contains(names, alias(cell)) THEN cell END;

-- The rows, with the `identifiers` of the one-row table `look` made NULL.
CREATE OR REPLACE TEMP MACRO _nb_without_identifiers(rows, look) AS TABLE
SELECT COLUMNS(lambda _nb_name: _nb_name <> '_nb_identifiers' AND NOT _nb_may_identify(_nb_name)),
  _nb_unless_among(COLUMNS(lambda _nb_name: _nb_may_identify(_nb_name)), _nb_identifiers)
FROM query_table(rows), (SELECT l.identifiers AS _nb_identifiers FROM query_table(look) l);

-- What a column's role needs of it: 'nothing'; the 'counts' of its values, which may be 'coarse' (see
-- coarse.sql); or 'either' the moments of numbers or the counts of labels. An update must see a key's values
-- to tell whether it has become an identifier.
CREATE OR REPLACE TEMP MACRO _nb_need(name, role) AS CASE
  WHEN role IN ('target', 'weight', 'ignored') THEN 'nothing'
  WHEN role = 'open' THEN if(_nb_named_code(name) OR _nb_named_key(name) OR _nb_unnamed(name), 'counts', 'either')
  ELSE list_transform([_nb_kind(role)], lambda _nb_its: CASE
    WHEN _nb_its['statistic'] = 'moments' THEN if(_nb_named_key(name), 'counts', 'either')
    WHEN _nb_its['statistic'] = 'bins' OR _nb_its['read_as'] = 'date' THEN 'coarse'
    ELSE 'counts' END)[1]
END;

-- A table of _nb_given_roles with each column's `need`. Where no column has a heading, only the first can be
-- row labels, so the numbers of the others need not be counted.
CREATE OR REPLACE TEMP MACRO _nb_with_needs(columns) AS TABLE
SELECT c.*, if(c.role = 'open' AND c.position > 1 AND bool_and(_nb_unnamed(c.name)) OVER (), 'either', _nb_need(c.name, c.role)) AS need
FROM query_table(columns) c;

-- A cell as text if its type holds labels, and as a DOUBLE if it holds numbers; otherwise NULL.
CREATE OR REPLACE TEMP MACRO _nb_if_label(cell) AS CASE WHEN _nb_is_label(typeof(cell)) THEN _nb_exact(cell) END;
CREATE OR REPLACE TEMP MACRO _nb_if_number(cell DOUBLE) AS cell::DOUBLE, (cell) AS NULL::DOUBLE;

-- Whether a column's need is among the `wanted`. A `plan` has lower-case `names`, their `needs`, and the
-- role of the `others`. `_nb_none` always is, so that no choice is empty.
CREATE OR REPLACE TEMP MACRO _nb_has_need(name, wanted, plan) AS if(starts_with(name, '_nb_'), name = '_nb_none',
  list_contains(wanted, coalesce(plan['needs'][list_position(plan['names'], lower(name))], _nb_need(name, plan['others']))));

-- The tally of a table, whatever its columns, given a _nb_moments_call.
CREATE OR REPLACE TEMP MACRO _nb_tally_columns(rows, plan, moments_call) AS TABLE
WITH
_nb_labels AS (
  SELECT _nb_class, _nb_weight,
    _nb_text(COLUMNS(lambda _nb_name: _nb_has_need(_nb_name, ['counts', 'coarse'], plan))),
    _nb_if_label(COLUMNS(lambda _nb_name: _nb_has_need(_nb_name, ['either'], plan)))
  FROM query_table(rows)
),
_nb_numbers AS (
  SELECT _nb_class, _nb_weight, 0e0 AS _nb_rows,
    _nb_if_number(COLUMNS(lambda _nb_name: _nb_has_need(_nb_name, ['counts', 'coarse', 'either'], plan)))
  FROM query_table(rows)
)
FROM _nb_count_table('_nb_labels')
UNION ALL BY NAME
FROM query('FROM ' || moments_call);

-- A tally in all its columns. A missing class is NULL, and `gap` marks a missing value. The word "nan" is none.
CREATE OR REPLACE TEMP MACRO _nb_tidy_tally(tally) AS TABLE
SELECT _nb_exact(t.name) AS name, _nb_exact(t.value) AS value, _nb_exact(t.second) AS second,
  CASE WHEN NOT _nb_is_missing(t.class) THEN t.class END AS class, t.n, t.rows, t.moments, t.weighted,
  t.moments IS NULL AND t.second IS NULL AND _nb_is_missing(t.value) AS gap
FROM (
  SELECT NULL::VARCHAR AS value, NULL::VARCHAR AS second, NULL::DOUBLE AS n, NULL::STRUCT(
    mean DOUBLE, variance DOUBLE, low DOUBLE, high DOUBLE, fractions BOOLEAN) AS moments,
    NULL::STRUCT(total DOUBLE, squares DOUBLE) AS weighted
  WHERE false
  UNION ALL BY NAME
  FROM query_table(tally)) t
WHERE t.rows > 0;
