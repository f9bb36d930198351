-- How well new rows fit a model.

-- True, or an error if the running query may give a model a column in another unit than training's.
CREATE OR REPLACE TEMP MACRO _nb_check_units(model) AS (
  SELECT count(_nb_check_unit(f.unit, _nb_input(m.feature, m.reading, high := m.high), table_name := f.table_name)) = 0
  FROM _nb_possible_formats(current_query()) f JOIN (
    SELECT m.feature, max(m.detail) FILTER (m.section = 'reading') AS reading,
      max(m.n) FILTER (m.section = 'range' AND m.value = 'high') AS high
    FROM _nb_unchecked(model) m WHERE m.section IN ('reading', 'range') GROUP BY m.feature) m
    ON m.high IS NOT NULL AND m.reading IS NOT NULL AND _nb_name_key(m.feature) = _nb_name_key(f.feature));

-- `position, name, features, read_as, input, place, type`: each column that an opened model reads, its
-- terms but for pairs, and its place and type in the source. An absent one is an error unless `partial`.
CREATE OR REPLACE TEMP MACRO _nb_columns_read(model, terms, categories, source, partial) AS TABLE
WITH
_nb_columns AS (FROM _nb_schema(source)),
_nb_wanted AS (
  SELECT min(t.position) AS position, t.source AS name, list(t.feature) AS features, any_value(k.read_as) AS read_as,
    _nb_input(t.source, any_value(r.detail), low := min(t.low), high := max(t.high)) AS input,
    min(c.position) AS place, arg_min(c.type, c.position) AS type
  FROM query_table(terms) t
  JOIN _nb_features(model, categories) f ON f.feature = t.feature AND t.part IS DISTINCT FROM 'word pairs'
  JOIN (SELECT unnest(_nb_kind_list(), recursive := true)) k ON k.name = f.kind AND k.read_as IS NOT NULL
  LEFT JOIN query_table(model) r ON r.section = 'reading' AND r.feature = t.source
  LEFT JOIN _nb_columns c ON _nb_name_key(c.name) = _nb_name_key(t.source)
  GROUP BY t.source
)
FROM _nb_wanted w WHERE (
  SELECT coalesce(error('The rows have no column ' || _nb_listed(list(w.name ORDER BY w.position ASC))
    || '. Their columns are ' || (SELECT _nb_listed(list(c.name ORDER BY c.position ASC)) FROM _nb_columns c)
    || '. Rename it, or use the option partial to treat it as missing.'), true)
  FROM _nb_wanted w WHERE w.place IS NULL AND NOT partial);

-- `cells`: each row of the source as a list of texts.
CREATE OR REPLACE TEMP MACRO _nb_text_rows(source) AS TABLE
SELECT list_value(*COLUMNS(*)) AS cells FROM (SELECT _nb_text(COLUMNS(*)) FROM query_table(source));

-- `name, cell, rows, n, squares, labelled` for each value of each column in _nb_columns_read, from a
-- table of `cells, weight, labelled`. `n` and `squares` add up the weights and their squares.
CREATE OR REPLACE TEMP MACRO _nb_value_counts(columns, weighed) AS TABLE
SELECT c.name, v.* EXCLUDE (place)
FROM (
  SELECT s.place, _nb_exact(s.cell) AS cell, s.labelled, count(*) AS rows, sum(s.weight) AS n,
    sum(s.weight * s.weight) AS squares
  FROM (
    SELECT unnest(p.places) AS place, unnest(list_select(r.cells, p.places)) AS cell, r.weight, r.labelled
    FROM query_table(weighed) r, (SELECT list(c.place) AS places FROM query_table(columns) c WHERE c.place > 0) p) s
  GROUP BY ALL) v
JOIN query_table(columns) c ON c.place = v.place;

-- Those counts, once for each term that reads the column, with `feature`, the cell's `status` (used,
-- outside, unseen or missing), and its number `x` or its category's `index`. A cell that scoring
-- would refuse is unseen. A text is used if it has a known word.
CREATE OR REPLACE TEMP MACRO _nb_sightings(model, terms, categories, columns, counts) AS TABLE
WITH
-- A typed number is not read again from its text, whatever decimal mark training had.
_nb_given AS (
  SELECT v.*, c.features, c.read_as, c.type, _nb_is_number(c.type) OR c.type = 'BOOLEAN' AS typed,
    if(typed AND c.input['kind'] = 'number', struct_update(c.input, kind := NULL::VARCHAR), c.input) AS input
  FROM query_table(counts) v JOIN query_table(columns) c ON c.name = v.name
),
_nb_read AS (
  SELECT g.*, CASE
    WHEN g.type = 'BOOLEAN' THEN {x: try_cast(g.cell AS BOOLEAN)::DOUBLE, unit: ''}
    WHEN g.typed THEN {x: _nb_parse_number(g.cell), unit: ''}
    WHEN g.read_as = 'number' THEN _nb_quantity(g.cell, g.input) END AS quantity,
    _nb_is_gap(g.cell, g.input)
      OR coalesce(g.type <> 'BOOLEAN' AND _nb_is_marked_number(quantity['x'], g.input['missing']), false) AS gap,
    CASE WHEN g.read_as = 'label' THEN _nb_read_label(if(gap AND g.typed AND g.cell IS NOT NULL, '?', g.cell), g.input) END AS label,
    CASE
      WHEN g.read_as <> 'date' OR gap THEN NULL
      WHEN _nb_is_plain_date(g.type) THEN {moment: try_cast(g.cell AS TIMESTAMP), fault: NULL}
      ELSE _nb_dated(g.cell, g.input) END AS dated
  FROM _nb_given g
),
_nb_keyed AS (
  SELECT r.*, t.feature, t.kind, _nb_exact(CASE
    WHEN r.read_as = 'label' THEN _nb_key(r.label, s.case_sensitive)
    WHEN r.dated['fault'] IS NULL THEN _nb_date_part(r.dated['moment'], t.part)::VARCHAR END) AS key
  FROM _nb_read r JOIN query_table(terms) t ON t.source = r.name AND t.feature IN r.features, _nb_settings(model) s
),
_nb_known_texts AS (
  SELECT DISTINCT w.name, w.cell
  FROM (SELECT r.name, r.cell, unnest(_nb_single_words(r.cell)) AS word FROM _nb_given r WHERE r.read_as = 'text') w
  SEMI JOIN (SELECT v.feature, unnest(string_split(v.word, ' ')) AS word FROM _nb_vocabulary(model) v) v
    ON v.feature = w.name AND v.word = w.word
)
SELECT k.name, k.feature, k.cell, k.labelled, k.rows, k.n, k.squares, k.quantity['x'] AS x, v.index, CASE
  WHEN v.index IS NOT NULL THEN 'used'
  WHEN k.gap OR k.key IN ('', '?') THEN 'missing'
  WHEN k.read_as = 'date' AND k.key IS NULL AND k.dated['fault'] IS NULL THEN 'missing'
  WHEN t.cell IS NOT NULL THEN 'used'
  WHEN k.kind = 'poisson' AND (x < 0 OR x <> floor(x)) THEN 'unseen'
  WHEN k.read_as = 'number' AND abs(x) < 1e100 AND _nb_unit_fault(x, k.quantity['unit'], k.input) IS NULL
    THEN if(_nb_is_outside(x, k.input), 'outside', 'used')
  ELSE 'unseen' END AS status
FROM _nb_keyed k
LEFT JOIN _nb_value_matches(categories) v ON v.feature = k.feature AND v.key = k.key
LEFT JOIN _nb_known_texts t ON t.name = k.name AND t.cell = k.cell;

-- `feature, n, missing, unseen, outside`, for each column that the model reads: of the source's n
-- rows, how many are gaps, how many it cannot use, and how many numbers lie further outside the
-- training range than that is wide.
CREATE OR REPLACE TEMP MACRO nb_check(model, source, partial := false) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_source AS NOT MATERIALIZED (FROM query(_nb_from(source)) WHERE _nb_check_units('_nb_stored')),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_term_list AS (FROM _nb_terms('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_column_list AS (FROM _nb_columns_read('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_source', partial)),
_nb_rows AS (SELECT r.cells, 1 AS weight, true AS labelled FROM _nb_text_rows('_nb_source') r),
_nb_counts AS MATERIALIZED (FROM _nb_value_counts('_nb_column_list', '_nb_rows')),
-- Of a date's parts, one that is unseen makes the cell so.
_nb_outcomes AS (
  SELECT s.name, max(s.status) FILTER (s.status <> 'used') AS status, any_value(s.rows) AS rows
  FROM _nb_sightings('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_column_list', '_nb_counts') s
  GROUP BY s.name, s.cell
)
SELECT _nb_plain(c.name) AS feature, size.n,
  if(c.place IS NULL, size.n, coalesce(sum(o.rows) FILTER (o.status = 'missing'), 0))::BIGINT AS missing,
  coalesce(sum(o.rows) FILTER (o.status = 'unseen'), 0)::BIGINT AS unseen,
  coalesce(sum(o.rows) FILTER (o.status = 'outside'), 0)::BIGINT AS outside
FROM _nb_column_list c LEFT JOIN _nb_outcomes o ON o.name = c.name, (SELECT count(*) AS n FROM _nb_source) size
GROUP BY c.position, c.name, c.place, size.n
ORDER BY c.position ASC;
