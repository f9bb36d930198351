-- Which columns are evidence, and of what kind. See docs/roles.md.

-- A column's name as lower-case words. PassengerId is "passenger id", and # is the word "no".
CREATE OR REPLACE TEMP MACRO _nb_name_words(name) AS trim(lower(regexp_replace(
  replace(regexp_replace(name, '([a-z])([A-Z])', '\1 \2', 'g'), '#', ' no'), '[ -/:-@\[-`{-~]+', ' ', 'g')));

-- Whether a column is named like an identifier, a key or a counter: row_id, Invoice #, phone; not paid.
CREATE OR REPLACE TEMP MACRO _nb_named_like_id(name) AS regexp_full_match(_nb_name_words(name),
  '(.* )?(id|uuid|guid|key|no|nr|num|number|idx|ref|ssn|(tele)?phone)|id .*|tid|s?r?no|serial|index|row( ?(names?|index|id|num))?');

-- Whether a column's numbers are labels, by its name.
CREATE OR REPLACE TEMP MACRO _nb_named_code(name) AS
  regexp_full_match(_nb_name_words(name), '(.* )?(id|uuid|guid|zip|zipcode|postcode|code)|id .*');

-- Whether a column has a name that DuckDB, pandas, Spark or R made up for it.
CREATE OR REPLACE TEMP MACRO _nb_unnamed(name) AS
  regexp_full_match(name, '(?i)\s*|(column ?|unnamed: ?|_c|\.\.\.)\d+|__index_level_\d+__');

-- Whether a column is an identifier whose name runs together, as in LEADID. LIPID and MAXBID end that way too, so its whole
-- numbers must also look issued and not measured: they are consecutive, or large, far apart and not skewed.
CREATE OR REPLACE TEMP MACRO _nb_is_issued(name, rows, low, high, total) AS
  regexp_matches(name, '(?i)[a-z]{3}(id|key|no|nr|num|ref)$') AND name NOT ILIKE '%paid' AND rows >= 20 AND low >= 0
  AND (high - low + 1 = rows OR (high >= 1000 AND high - low >= least(rows, 100)))
  AND abs(total / rows - (low + high) / 2) < (high - low) / 4;

-- How many words a text has, as a reader would count them: between spaces, or as Han and kana
-- characters. nb_tokens would find five in a UUID and six in a timestamp.
CREATE OR REPLACE TEMP MACRO _nb_length_in_words(text) AS
  len(regexp_extract_all(text, format('[{0}]|[^\s{0}]+', _nb_unspaced())));

-- A pattern for a number as a program writes one. 007 and sixteen digits are codes.
CREATE OR REPLACE TEMP MACRO _nb_plain_pattern() AS '\s*-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]\d\d?)?\s*';

-- Whether a text is NA or another usual marker of a missing cell. list_contains would be planned as a join.
CREATE OR REPLACE TEMP MACRO _nb_is_usual_marker(text) AS
  CASE WHEN strlen(text) < 40 THEN list_position(_nb_usual_missing(), trim(text)) IS NOT NULL ELSE false END;

-- What the roles need to know of each column, from the statistics. Trimming and cutting every long text would be slow.
--   rows, n              how many rows have a value, and their weight
--   variety              how many different values were counted
--   unknowns, markers    the weight of the rows that hold `?` or NaN, and how many rows hold a marker such as NA
--   first, last          in lower case, the first and last of the values with a weight that are neither numbers nor markers
--   singles              the starts of up to 200 values that occur once, chosen by their hashes
--   typed, numbers       whether it has a type of number, and how many of its rows hold one
--   n_of_numbers         the weight of those rows, in a typed column
--   low, high, fractions, total, squares   of those numbers
CREATE OR REPLACE TEMP MACRO _nb_profile(statistics) AS TABLE
WITH
_nb_values AS (
  SELECT v.*, CASE WHEN NOT v.gap THEN v.all_rows END AS rows, _nb_is_usual_marker(v.value) AND NOT v.gap AS marker,
    CASE WHEN regexp_full_match(v.value, _nb_plain_pattern()) THEN try_cast(v.value AS DOUBLE) END AS x
  FROM (
    SELECT s.name, s.value, s.gap, sum(s.rows::DOUBLE) AS all_rows, sum(s.n) AS n
    FROM query_table(statistics) s WHERE s.value IS NOT NULL GROUP BY ALL) v
),
_nb_of_values AS (
  SELECT v.name, sum(v.rows) AS rows, sum(if(v.gap, NULL, v.n)) AS n, count(v.rows) AS variety,
    sum(CASE WHEN v.gap THEN v.n * (_nb_trimmed(v.value) <> '')::INTEGER END) AS unknowns,
    sum(v.rows * v.marker::INTEGER) AS markers, min(v.word) AS first, max(v.word) AS last, arg_min(v.start, md5(v.start), 200) AS singles,
    sum(v.rows * (v.x IS NOT NULL)::INTEGER) AS numbers, min(v.x) AS low, max(v.x) AS high, bool_or(v.x <> trunc(v.x)) AS fractions,
    sum(v.rows * v.x) AS total, sum(v.rows * v.x * v.x) AS squares
  FROM (
    SELECT v.*, CASE WHEN v.x IS NULL AND v.n > 0 AND NOT (v.gap OR v.marker) THEN lower(if(strlen(v.value) < 40, trim(v.value), v.value)) END AS word,
      CASE WHEN v.rows = 1 THEN if(strlen(v.value) <= 200, v.value, left(v.value, 200)) END AS start
    FROM _nb_values v) v
  GROUP BY v.name
),
_nb_of_moments AS (
  SELECT s.name, sum(s.rows::DOUBLE) AS rows, sum(s.n) AS n, min(s.moments.low) AS low, max(s.moments.high) AS high,
    bool_or(s.moments.fractions) AS fractions, sum(s.rows * s.moments.mean) AS total,
    sum(s.rows * (s.moments.variance + s.moments.mean * s.moments.mean)) AS squares
  FROM query_table(statistics) s WHERE s.value IS NULL AND NOT s.gap GROUP BY s.name
)
SELECT coalesce(m.name, v.name) AS name, coalesce(m.rows, v.rows) AS rows, v.n, m.n AS n_of_numbers, coalesce(v.variety, 0) AS variety,
  v.unknowns, v.markers, v.first, v.last, v.singles, m.name IS NOT NULL AS typed, coalesce(m.rows, v.numbers) AS numbers,
  coalesce(m.low, v.low) AS low, coalesce(m.high, v.high) AS high, coalesce(m.fractions, v.fractions) AS fractions,
  coalesce(m.total, v.total) AS total, coalesce(m.squares, v.squares) AS squares
FROM _nb_of_values v FULL JOIN _nb_of_moments m ON m.name = v.name;

-- Whether so many `rows` of whole numbers run from 0 or 1 with none left out. The range, the sum and the
-- sum of squares show it, so no value need be kept.
CREATE OR REPLACE TEMP MACRO _nb_counts_up(rows, low, high, total, squares) AS
  low IN (0, 1) AND high = low + rows - 1 AND abs(total - rows * (low + high) / 2) < 0.5
  AND abs(squares - high * (high + 1) * (2 * high + 1) / 6) <= 1e-11 * squares;

-- Whether some labels are one stem followed by 1, 2, 3 and so on.
CREATE OR REPLACE TEMP MACRO _nb_labels_count_up(labels) AS list_has_all(
  [regexp_replace(_nb_label, '^(\D*)0*(\d)', '\1\2') FOR _nb_label IN labels],
  [regexp_extract(labels[1], '^\D*') || _nb_count FOR _nb_count IN range(1, len(labels) + 1)]);

-- Whether a text, in lower case, looks like an amount or a date: 1,200, $5, 12 kg or 31/1/2024.
CREATE OR REPLACE TEMP MACRO _nb_looks_like_figure(text) AS
  regexp_full_match(text, '[^a-z]*(\d[^a-z\d]|[^a-z\d]\d)[^a-z]*[a-z]{0,3}');

-- `position, name, type, kind, note, is_identifier, format, read_as, statistic, by_moments, low, high, fractions` for each
-- feature or ignored column, from tables of _nb_named_roles and _nb_profile.
--   is_identifier  whether it is named like an identifier, or is ignored as one
--   format         the JSON of the `reading` row that scoring needs to read its cells as training did, or NULL
--   by_moments     whether the model's rows come from its moments, not from its values
-- The one row of `context` lists the columns known to be `identifiers`, and those that Python has `already_read`.
-- In other columns of text, ticks and plain numbers are read here, as Python would read them.
-- Updates, tuning and Spark go by how a note begins, also in stored models, so those first words must not change.
CREATE OR REPLACE TEMP MACRO _nb_roles(columns, profile, context) AS TABLE
WITH
_nb_known AS (
  SELECT c.position, c.name, c.type, c.role, p.* EXCLUDE (name), list_contains(x.identifiers, c.name) AS identifier,
    list_contains(x.already_read, c.name) IS true AS was_read, c.type LIKE 'VARCHAR%' AND NOT was_read AS unread,
    _nb_named_like_id(c.name) AND NOT (p.numbers = p.rows AND p.fractions) IS true AS like_id,
    -- Where no column has a heading, only the first can be row labels.
    _nb_unnamed(c.name) AND (c.position = 1 OR NOT bool_and(_nb_unnamed(c.name)) OVER ()) AS unnamed,
    count(*) FILTER (c.role <> 'ignored') OVER () AS features, every.rows AS all_rows, every.n_of_numbers AS all_n,
    (_nb_looks_like_figure(p.first) AND _nb_looks_like_figure(p.last)) IS true AS figures,
    list_avg([_nb_length_in_words(_nb_single) FOR _nb_single IN p.singles]) AS words
  FROM query_table(columns) c CROSS JOIN query_table(context) x
  LEFT JOIN query_table(profile) p ON p.name = c.name
  LEFT JOIN query_table(profile) every ON every.name = '_nb_rows'
  WHERE c.role NOT IN ('target', 'weight')
),
_nb_facts AS (
  SELECT c.*, _nb_is_number(c.type) OR (c.unread AND c.numbers > 0 AND c.first IS NULL) AS number,
    c.unread AND c.role IN ('open', 'categorical') AND _nb_rest(c.all_n, c.n + coalesce(c.unknowns, 0)) > 0
      AND if(c.numbers > 0, c.first IS NULL AND c.low = 1 AND c.high = 1, c.first = c.last AND NOT c.figures) AS tick,
    CASE
      WHEN NOT c.unread THEN NULL
      WHEN c.figures OR (c.numbers > c.rows / 2 AND c.first NOT SIMILAR TO '\d+')
        THEN '; to use them as numbers or dates, cast them or read the table with nbsql.read'
      WHEN c.markers > 0 THEN '; NA counts as a value, unless you make it NULL or read the table with nbsql.read'
    END AS advice
  FROM _nb_known c
),
_nb_decided AS (
  SELECT c.*, CASE
    WHEN c.role = 'ignored' THEN ['ignored', 'left out by the options']
    WHEN c.role <> 'open' THEN [c.role, 'named in the options']
    WHEN c.type = 'INTERVAL' THEN ['ignored', 'a duration is used only as a number, such as the days epoch(x) / 86400']
    WHEN c.type LIKE 'DATE%' OR c.type LIKE 'TIME%' THEN ['ignored', 'dates and times are used only if named in dates']
    WHEN NOT (c.number IS true OR _nb_is_label(c.type) OR c.type = '"NULL"') THEN ['ignored', 'nested and binary types are not used']
    WHEN c.identifier OR (c.like_id AND c.variety > 1000) THEN ['ignored', 'an identifier: named like one, with over 1,000 values']
    WHEN c.rows IS NULL OR (c.unread AND c.markers = c.rows) THEN ['ignored', 'no values']
    WHEN c.tick THEN ['categorical', 'labels']
    WHEN c.rows = c.all_rows AND (c.rows >= 20 OR (c.rows >= 4 AND c.position = 1 AND c.features > 1)) AND CASE
        WHEN c.number THEN NOT c.fractions AND _nb_counts_up(c.rows, c.low, c.high, c.total, c.squares)
        WHEN len(c.singles) = c.rows THEN _nb_labels_count_up(c.singles) END
      THEN ['ignored', 'it numbers the rows']
    WHEN c.like_id AND c.variety = c.rows THEN ['ignored', 'an identifier: named like one, and every value differs']
    WHEN c.like_id AND c.variety > 100 AND c.rows <= 10 * c.variety
      THEN ['ignored', 'an identifier: named like one, with over 100 values of 10 rows or fewer on average']
    WHEN c.number AND NOT (c.like_id OR c.fractions) AND _nb_is_issued(c.name, c.numbers, c.low, c.high, c.total)
      THEN ['ignored', 'an identifier: its name ends like one, and its whole numbers are evenly spread']
    WHEN c.unnamed AND c.number AND NOT c.fractions AND c.variety = c.rows AND c.features > 1
      THEN ['ignored', 'row labels: whole numbers with no heading, and every one differs']
    WHEN c.number AND NOT _nb_named_code(c.name) THEN CASE
      WHEN c.low >= 0 AND c.high <= 1 AND NOT c.fractions THEN ['categorical', 'only 0 and 1']
      ELSE ['numeric', 'numbers'] END
    WHEN c.type = 'VARCHAR' AND c.variety > c.rows / 2 AND c.words >= 5
      THEN ['text', 'sentences: mostly distinct, and 5 words or more on average']
    WHEN greatest(c.n, c.rows) >= 20 AND c.variety > greatest(c.n, c.rows) / 2
      THEN ['ignored', concat(format('mostly distinct: {:,} values in {:,} rows', c.variety::BIGINT, c.rows::BIGINT),
        if(c.words >= 1.5 AND NOT (c.like_id OR c.figures), '; --text or --tune would read its words', c.advice))]
    WHEN c.number THEN ['categorical', 'numbers named like a code']
    ELSE ['categorical', concat('labels', c.advice)]
  END AS decision
  FROM _nb_facts c
)
SELECT d.position, d.name, d.type, d.decision[1] AS kind, d.decision[2] AS note,
  d.like_id OR regexp_matches(d.decision[2], '^(an identifier|it numbers|row labels)') AS is_identifier,
  CASE
    WHEN d.decision[1] = 'ignored' OR d.was_read THEN NULL
    WHEN d.tick THEN '{"kind": "tick"}'
    WHEN d.unread AND d.markers > 0 AND (d.entry.read_as = 'number' OR (d.number AND d.entry.read_as = 'label')) THEN '{"kind": "number"}'
    WHEN d.entry.read_as = 'date' AND d.type LIKE 'TIMESTAMP%'
      THEN format('{{"kind": "date", "missing": [], "zoned": {}}}', d.type LIKE '% ZONE')
  END AS format,
  d.entry.read_as, d.entry.statistic,
  d.typed AND (d.entry.statistic = 'moments' OR d.decision[2] = 'only 0 and 1') AS by_moments, d.low, d.high, d.fractions
FROM (SELECT d.*, _nb_kind(d.decision[1]) AS entry FROM _nb_decided d) d;

-- A `fault` that says why, if a table of _nb_roles has no feature.
CREATE OR REPLACE TEMP MACRO _nb_no_features(features) AS TABLE
SELECT 'No column can be used as evidence, so every row would just get the priors. ' || coalesce(
  _nb_joined(arg_min(format('''{}'' is ignored ({}). ', k.name, k.note), k.position, 5), '')
    || 'To use a column anyway, name it in categorical, numeric, text or dates.',
  'The table has no column besides the target.') AS fault
FROM query_table(features) k HAVING count(k.statistic) = 0;
