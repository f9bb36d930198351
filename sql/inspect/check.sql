-- How well new rows fit a model: which of their cells it can use.

-- True, or an error if `nbsql.read` found a column of the query in another unit than training's.
CREATE OR REPLACE TEMP MACRO _nb_units_agree(model, query) AS (
  SELECT count(_nb_check_unit(f.unit, _nb_input(m.feature, m.reading, high := m.high))) = 0
  FROM _nb_query_formats(query) f JOIN (
    SELECT m.feature, max(m.detail) FILTER (m.section = 'reading') AS reading,
      max(m.n) FILTER (m.section = 'range' AND m.value = 'high') AS high
    FROM _nb_unchecked(model) m WHERE m.section IN ('reading', 'range') GROUP BY m.feature) m
    ON m.high IS NOT NULL AND m.reading IS NOT NULL AND _nb_name_key(m.feature) = _nb_name_key(f.feature));

-- _nb_units_agree, planned only where there are units, since that takes as long as scoring a row. With no
-- source, the rows are those of the running query.
CREATE OR REPLACE TEMP MACRO _nb_check_units(model, source := NULL) AS (FROM query(if(_nb_has_units(),
  format('SELECT _nb_units_agree({}, {})', _nb_literal(model), coalesce(_nb_literal(source), 'current_query()')),
  'SELECT true')));

-- `position, name, features, read_as, input, edges, has_words, date_format, ordinal, type`: each column that
-- an opened model reads, with its terms but for pairs and extra tables of tokens. `ordinal` and `type` are
-- those of the source's column, which is matched as in scoring. An absent one is an error unless `partial`.
CREATE OR REPLACE TEMP MACRO _nb_columns_read(model, terms, categories, source, partial) AS TABLE
WITH
_nb_columns AS (FROM _nb_schema(source)),
_nb_inputs AS (
  SELECT min(t.position) AS position, t.source AS name, bool_or(t.kind = 'text') AS has_words,
    list(t.feature) FILTER (t.kind <> 'text' OR t.feature = t.source) AS features,
    arg_min(k.read_as, t.kind = 'text') AS read_as, max(t.edges) AS edges,
    _nb_input(t.source, any_value(r.detail), low := min(t.low), high := max(t.high)) AS input,
    any_value(r.detail)::JSON ->> 'date_format' AS date_format,
    count(*) OVER (PARTITION BY _nb_name_key(t.source)) AS namesakes
  FROM query_table(terms) t
  JOIN _nb_features(model, categories) f ON f.feature = t.feature
  JOIN (SELECT unnest(_nb_kind_list(), recursive := true)) k ON k.name = f.kind AND k.read_as IS NOT NULL
  LEFT JOIN query_table(model) r ON r.section = 'reading' AND r.feature = t.source
  GROUP BY t.source
),
_nb_matched AS (
  SELECT i.*, min(c.position) AS ordinal, min(c.type) AS type, list(c.position ORDER BY c.position ASC) AS matches
  FROM _nb_inputs i LEFT JOIN _nb_columns c
    ON _nb_name_key(c.name) = _nb_name_key(i.name) AND (i.namesakes = 1 OR lower(c.name) = lower(i.name))
  GROUP BY ALL
)
FROM _nb_matched m WHERE (
  SELECT coalesce(error(coalesce(
    min(format('Columns {} of the rows are each named ''{}''. Rename one.', array_to_string(m.matches, ' and '), m.name))
      FILTER (len(m.matches) > 1),
    'The rows have no column ' || _nb_listed(list(m.name ORDER BY m.position ASC) FILTER (m.ordinal IS NULL AND NOT partial))
      || '. Their columns are ' || (SELECT _nb_listed(list(c.name ORDER BY c.position ASC)) FROM _nb_columns c)
      || '. Rename it, or use the option partial to treat it as missing.')), true)
  FROM _nb_matched m);

-- `cells`: each row of the source as a list of texts.
CREATE OR REPLACE TEMP MACRO _nb_text_rows(source) AS TABLE
SELECT list_value(*COLUMNS(*)) AS cells FROM (SELECT _nb_text(COLUMNS(*)) FROM query_table(source));

-- What the numbers of column `c` share if the model treats them alike, and they are within half a
-- percent of each other. That is measured from 0, or from the nearer end of the range if 0 is outside it.
-- The step, the bin and five flags are packed in one DOUBLE, which is quicker to group by than a struct.
CREATE OR REPLACE TEMP MACRO _nb_number_bucket(x, c) AS
  1e9 * floor(200 * asinh(1e4 * (x - greatest(c['low'], least(c['high'], 0))) / coalesce(nullif(c['high'] - c['low'], 0), 1)))
  + 32 * len(list_filter(c['edges'], lambda _nb_edge: _nb_edge <= x))
  + if(_nb_is_outside(x, c), 16, 0) + if(x BETWEEN c['low'] AND c['high'], 8, 0)
  + if(x / 100 BETWEEN c['low'] AND c['high'], 4, 0) + if(abs(x) < 1, 2, 0) + if(x >= 0 AND x = floor(x), 1, 0);

-- `name, cell, labelled, rows, n, squares, mean, least, most`, from a table of `cells, weight, labelled`: a
-- count of the cells in each column of _nb_columns_read. `n` and `squares` add up the weights and their
-- squares. So that memory stays bounded, one `cell` stands for a bucket of plain numbers, which have a
-- `mean` and a range, or for the times in an hour. Unless `each_text`, one stands for all of a column's texts.
CREATE OR REPLACE TEMP MACRO _nb_value_counts(columns, weighed, each_text) AS TABLE
WITH
_nb_wanted AS (
  SELECT list(c.ordinal ORDER BY c.position ASC) AS ordinals, list({
      position: c.position, read_as: c.read_as, edges: c.edges, low: c.input['low'], high: c.input['high'],
      typed: _nb_is_number(c.type), comma: coalesce(c.input['decimal'] = ',', false),
      markers: list_filter(c.input['missing'], lambda _nb_marker: c.read_as = 'text'
        OR (c.read_as = 'number' AND regexp_matches(_nb_marker, '\d')))} ORDER BY c.position ASC) AS about
  FROM query_table(columns) c WHERE c.ordinal IS NOT NULL
),
_nb_cells AS (
  SELECT s.*, CASE
      -- There are few numbers as short as this, so each is counted as it is.
      WHEN s.c['read_as'] <> 'number' OR strlen(s.cell) < 4 THEN NULL
      WHEN s.c['typed'] OR (NOT s.c['comma'] AND regexp_full_match(s.cell, '-?\d+(\.\d+)?')) THEN try_cast(s.cell AS DOUBLE) END AS x,
    CASE WHEN abs(x) < 1e100 THEN len(s.c['markers']) = 0 OR NOT _nb_is_marked_number(x, s.c['markers']) ELSE false END AS plain
  FROM (
    SELECT unnest(w.about) AS c, unnest(list_select(r.cells, w.ordinals)) AS cell, r.weight, r.labelled
    FROM query_table(weighed) r, _nb_wanted w) s
),
_nb_buckets AS (
  SELECT s.c['position'] AS position, s.labelled, CASE WHEN s.plain THEN _nb_number_bucket(s.x, s.c) END AS bucket, _nb_exact(CASE
      WHEN s.plain THEN NULL
      WHEN s.c['read_as'] = 'date' THEN
        regexp_replace(s.cell, '^([^:]*\d):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?( ?[AaPp][Mm]|Z|[-+]\d\d(?::00)?)?$', '\1:00\2')
      WHEN s.c['read_as'] = 'text' AND NOT each_text THEN
        if(_nb_is_missing(s.cell) OR _nb_is_marker(s.cell, s.c['markers']), NULL, 'some words')
      ELSE s.cell END) AS spelling,
    count(*) AS rows, sum(s.weight) AS n, sum(s.weight * s.weight) AS squares,
    sum(if(s.plain, s.weight * s.x, NULL)) / n AS mean, min(if(s.plain, s.x, NULL)) AS least, max(if(s.plain, s.x, NULL)) AS most
  FROM _nb_cells s GROUP BY s.c['position'], s.labelled, bucket, spelling
)
SELECT c.name, _nb_exact(coalesce(b.spelling, b.least::VARCHAR)) AS cell, b.* EXCLUDE (position, bucket, spelling)
FROM _nb_buckets b JOIN query_table(columns) c ON c.position = b.position;

-- Those counts, once for each term that reads the column, with its `feature`, the cell's `status` (used,
-- outside, unseen or missing), and its number `x`, its `moment` or its category's `index`. A cell that
-- scoring would refuse is unseen. A text is used if it has a known word, and a new month is always used.
CREATE OR REPLACE TEMP MACRO _nb_cell_statuses(model, terms, categories, columns, counts) AS TABLE
WITH
-- A typed number is not read again from its text, whatever decimal mark training had.
_nb_given AS (
  SELECT v.*, c.features, c.read_as, c.has_words, c.date_format, c.type,
    _nb_is_number(c.type) OR c.type = 'BOOLEAN' OR v.least IS NOT NULL AS typed,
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
      -- strptime takes only a constant format, and here the format comes from a table.
      WHEN g.date_format IS NOT NULL AND regexp_matches(g.cell, '\d') AND NOT regexp_matches(_nb_trimmed(g.cell), _nb_moment())
        THEN error(format('To be checked in SQL, column ''{}'' needs a date type. Select try_strptime({}, {}).',
          g.name, _nb_identifier(g.name), _nb_literal(g.date_format)))
      ELSE _nb_dated(g.cell, g.input) END AS dated
  FROM _nb_given g
),
_nb_keyed AS (
  SELECT r.*, t.feature, t.kind, t.part, _nb_exact(CASE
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
SELECT k.name, k.feature, k.cell, k.labelled, k.rows, k.n, k.mean, k.least, k.most,
  k.quantity['x'] AS x, k.dated['moment'] AS moment, v.index, CASE
  WHEN v.index IS NOT NULL THEN 'used'
  WHEN k.gap OR k.key IN ('', '?') THEN 'missing'
  WHEN k.read_as = 'date' AND k.key IS NULL AND k.dated['fault'] IS NULL THEN 'missing'
  WHEN t.cell IS NOT NULL OR (k.read_as = 'label' AND k.has_words) OR (k.part = 'month' AND k.key IS NOT NULL) THEN 'used'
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
_nb_source AS NOT MATERIALIZED (FROM query(_nb_from(source)) WHERE _nb_check_units('_nb_stored', source := source)),
_nb_model AS (FROM _nb_open('_nb_stored', model)),
_nb_term_list AS (FROM _nb_feature_details('_nb_model')),
_nb_value_list AS (FROM _nb_categories('_nb_model')),
_nb_column_list AS (FROM _nb_columns_read('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_source', partial)),
_nb_rows AS (SELECT r.cells, 1 AS weight, true AS labelled FROM _nb_text_rows('_nb_source') r),
_nb_counts AS MATERIALIZED (FROM _nb_value_counts('_nb_column_list', '_nb_rows', true)),
-- A date is unseen if any of its parts is.
_nb_outcomes AS (
  SELECT s.name, max(s.status) FILTER (s.status <> 'used') AS status, any_value(s.rows) AS rows
  FROM _nb_cell_statuses('_nb_model', '_nb_term_list', '_nb_value_list', '_nb_column_list', '_nb_counts') s
  GROUP BY s.name, s.cell, s.least
)
SELECT _nb_plain(c.name) AS feature, size.n,
  if(c.ordinal IS NULL, size.n, coalesce(sum(o.rows) FILTER (o.status = 'missing'), 0))::BIGINT AS missing,
  coalesce(sum(o.rows) FILTER (o.status = 'unseen'), 0)::BIGINT AS unseen,
  coalesce(sum(o.rows) FILTER (o.status = 'outside'), 0)::BIGINT AS outside
FROM _nb_column_list c LEFT JOIN _nb_outcomes o ON o.name = c.name, (SELECT count(*) AS n FROM _nb_source) size
GROUP BY c.position, c.name, c.ordinal, size.n
ORDER BY c.position ASC;
