-- Which columns are evidence, and of what kind. See docs/roles.md.

-- How many words a text has, as a reader would count them: between spaces, or as Han and kana
-- characters. nb_tokens would find five in a UUID and six in a timestamp.
CREATE OR REPLACE TEMP MACRO _nb_length_in_words(text) AS
  len(regexp_extract_all(text, format('[{0}]|[^\s{0}]+', _nb_unspaced())));

-- A pattern for a number as a program writes one. 007 and sixteen digits are codes.
CREATE OR REPLACE TEMP MACRO _nb_plain_pattern() AS '\s*-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]\d\d?)?\s*';

-- What the roles need to know of each column, from a tally:
--   rows, n              how many rows have a value, and their weight
--   variety, blanks      how many values were counted, and whether any cell was blank
--   singles              the starts of up to 200 values that occur once, chosen by their digests
--   typed, numbers       whether it has a type of number, and how many of its rows hold one
--   low, high, fractions, total, squares   of those numbers
CREATE OR REPLACE TEMP MACRO _nb_profile(tally) AS TABLE
SELECT v.name, coalesce(max(v.rows) FILTER (v.typed), sum(v.rows) FILTER (NOT v.gap)) AS rows,
  sum(v.n) FILTER (NOT (v.gap OR v.typed)) AS n,
  count(v.value) FILTER (NOT v.gap) AS variety, bool_or(v.gap AND v.value IS NOT NULL) AS blanks,
  arg_min(v.start, md5(v.start), 200) AS singles,
  bool_or(v.typed) AS typed, coalesce(max(v.rows) FILTER (v.typed), sum(v.rows) FILTER (v.x IS NOT NULL)) AS numbers,
  coalesce(min(v.low), min(v.x)) AS low, coalesce(max(v.high), max(v.x)) AS high,
  coalesce(bool_or(v.fractions), bool_or(v.x <> trunc(v.x))) AS fractions,
  coalesce(sum(v.total), sum(v.rows * v.x)) AS total, coalesce(sum(v.squares), sum(v.rows * v.x * v.x)) AS squares
FROM (
  SELECT t.name, t.value, t.gap, t.value IS NULL AND NOT t.gap AS typed,
    CASE WHEN regexp_full_match(t.value, _nb_plain_pattern()) THEN try_cast(t.value AS DOUBLE) END AS x,
    CASE WHEN sum(t.rows) = 1 AND NOT t.gap THEN left(t.value, 200) END AS start,
    sum(t.rows) AS rows, sum(t.n) AS n, min(t.moments.low) AS low, max(t.moments.high) AS high,
    bool_or(t.moments.fractions) AS fractions, sum(t.rows * t.moments.mean) AS total,
    sum(t.rows * (t.moments.variance + t.moments.mean * t.moments.mean)) AS squares
  FROM query_table(tally) t
  GROUP BY t.name, t.value, t.gap) v
GROUP BY v.name;

-- Whether so many `rows` of whole numbers run from 0 or 1 with none left out. The range, the sum and the
-- sum of squares show it, so no value need be kept.
CREATE OR REPLACE TEMP MACRO _nb_counts_up(rows, low, high, total, squares) AS
  low IN (0, 1) AND high = low + rows - 1 AND abs(total - rows * (low + high) / 2) < 0.5
  AND abs(squares - high * (high + 1) * (2 * high + 1) / 6) <= 1e-11 * squares;

-- Whether some labels are one stem followed by 1, 2, 3 and so on.
CREATE OR REPLACE TEMP MACRO _nb_labels_count_up(labels) AS list_has_all(
  [regexp_replace(_nb_label, '^(\D*)0*(\d)', '\1\2') FOR _nb_label IN labels],
  [regexp_extract(labels[1], '^\D*') || _nb_count FOR _nb_count IN range(1, len(labels) + 1)]);

-- `position, name, type, role, kind, note, read_as, statistic, by_moments, low, high, fractions` for each
-- feature or ignored column, from tables of _nb_given_roles and _nb_profile. `identifiers` lists columns that
-- are known to be such. `by_moments` says that its statistics come from its moments, not its values.
CREATE OR REPLACE TEMP MACRO _nb_roles(columns, profile, identifiers) AS TABLE
WITH
_nb_facts AS (
  SELECT c.position, c.name, c.type, c.role, p.* EXCLUDE (name), _nb_named_code(c.name) AS code,
    _nb_named_key(c.name) AND NOT (p.numbers = p.rows AND p.fractions) IS true AS key,
    -- Where no column has a heading, only the first can be row labels.
    _nb_unnamed(c.name) AND (c.position = 1 OR NOT bool_and(_nb_unnamed(c.name)) OVER ()) AS unnamed,
    -- Text is taken for numbers if blanks are why it is text, or if its fractions hardly repeat.
    _nb_is_number(c.type) OR (c.type = 'VARCHAR' AND p.numbers = p.rows
      AND (p.blanks OR (p.fractions AND p.rows >= 20 AND p.variety > p.rows / 2))) AS number,
    count(*) FILTER (c.role <> 'ignored') OVER () AS features, every.rows AS all_rows
  FROM query_table(columns) c
  LEFT JOIN query_table(profile) p ON p.name = c.name
  LEFT JOIN query_table(profile) every ON every.name = '_nb_rows'
  WHERE c.role NOT IN ('target', 'weight')
),
_nb_decided AS (
  SELECT c.*, CASE
    WHEN c.role = 'ignored' THEN ['ignored', 'left out by the options']
    WHEN c.role <> 'open' THEN [c.role, 'named in the options']
    WHEN regexp_matches(c.type, '^(DATE|TIME|INTERVAL)') THEN ['ignored', 'dates and times are used only if named in dates']
    WHEN NOT (_nb_is_number(c.type) OR _nb_is_label(c.type) OR c.type = '"NULL"')
      THEN ['ignored', 'nested and binary types are not used']
    WHEN list_contains(identifiers, c.name) OR (c.key AND c.variety > 1000)
      THEN ['ignored', 'an identifier: named like one, with over 1,000 values']
    WHEN c.rows IS NULL THEN ['ignored', 'no values']
    WHEN c.rows = c.all_rows AND (c.rows >= 20 OR (c.rows >= 4 AND c.position = 1 AND c.features > 1)) AND CASE
        WHEN c.number THEN NOT c.fractions AND _nb_counts_up(c.rows, c.low, c.high, c.total, c.squares)
        WHEN len(c.singles) = c.rows THEN _nb_labels_count_up(c.singles) END
      THEN ['ignored', 'it numbers the rows']
    WHEN c.key AND c.variety = c.rows THEN ['ignored', 'an identifier: named like one, and every value differs']
    WHEN c.key AND c.variety > 100 AND c.rows <= 10 * c.variety
      THEN ['ignored', 'an identifier: named like one, with over 100 values of 10 rows or fewer on average']
    WHEN c.unnamed AND c.number AND NOT c.fractions AND c.variety = c.rows AND c.features > 1
      THEN ['ignored', 'row labels: whole numbers with no heading, and every one differs']
    WHEN c.number AND NOT c.code THEN CASE
      WHEN c.low >= 0 AND c.high <= 1 AND NOT c.fractions THEN ['categorical', 'only 0 and 1']
      ELSE ['numeric', 'numbers'] END
    WHEN CASE WHEN c.type = 'VARCHAR' AND c.variety > c.rows / 2
        THEN list_avg([_nb_length_in_words(_nb_single) FOR _nb_single IN c.singles]) >= 5 END
      THEN ['text', 'sentences: mostly distinct, and 5 words or more on average']
    WHEN greatest(c.n, c.rows) >= 20 AND c.variety > greatest(c.n, c.rows) / 2
      THEN ['ignored', format('mostly distinct: {:,} values in {:,} rows', c.variety, c.rows::BIGINT)]
    WHEN c.number THEN ['categorical', 'numbers named like a code']
    ELSE ['categorical', 'labels']
  END AS decision
  FROM _nb_facts c
)
SELECT d.position, d.name, d.type, d.role, d.decision[1] AS kind, d.decision[2] AS note, d.entry.read_as, d.entry.statistic,
  d.typed AND (d.entry.statistic = 'moments' OR d.decision[2] = 'only 0 and 1') AS by_moments, d.low, d.high, d.fractions
FROM (SELECT d.*, _nb_kind(d.decision[1]) AS entry FROM _nb_decided d) d;
