-- Which columns are evidence, and of what kind. See docs/rules.md.

-- How many words a text has, as a reader would count them: between spaces, or as Han and kana
-- characters. nb_tokens would find five in a UUID and six in a timestamp.
CREATE OR REPLACE TEMP MACRO _nb_length_in_words(text) AS
  len(regexp_extract_all(text, format('[{0}]|[^\s{0}]+', _nb_unspaced())));

-- What the roles need of each counted column, from a table of `name, value, n, rows`. `words` is
-- for mostly distinct columns. Past 10,000 values, a sample by hash stands in for the single ones.
CREATE OR REPLACE TEMP MACRO _nb_label_profile(cells) AS TABLE
WITH _nb_variety AS (
  SELECT l.name, count(DISTINCT _nb_fingerprint(l.value)) AS distinct_values, sum(l.rows) AS rows,
    greatest(sum(l.n), sum(l.rows)) AS n,
    (1 + distinct_values // 10000)::UBIGINT AS stride
  FROM query_table(cells) l WHERE l.name IS NOT NULL AND l.rows > 0
  GROUP BY l.name
)
SELECT v.name, v.distinct_values, v.rows, v.n, w.words
FROM _nb_variety v
LEFT JOIN (
  SELECT l.name, weighted_avg(_nb_length_in_words(l.value), if(l.rows > 1, l.rows, l.stride)) AS words
  FROM (
    SELECT l.*, (SELECT map(list(v.name), list(v.stride)) FROM _nb_variety v WHERE v.distinct_values > v.rows / 2)[l.name] AS stride
    FROM query_table(cells) l) l
  WHERE hash(l.value) % l.stride = 0 OR (l.rows > 1 AND l.stride > 0)
  GROUP BY l.name) w ON w.name = v.name;

-- `position, name, kind, note` for each feature or ignored column. `columns` has `position, name,
-- type, role`; `labels` is a _nb_label_profile; `numbers` has `name, rows, total, variance,
-- low, high` for groups of rows; `classes` has the `rows` of each class.
CREATE OR REPLACE TEMP MACRO _nb_roles(columns, labels, numbers, classes) AS TABLE
WITH
_nb_number_profile AS (
  SELECT x.name, sum(x.rows) AS rows, min(x.low) AS low, max(x.high) AS high,
    sum(x.total) AS total, sum(x.rows * x.variance + x.total * x.total / x.rows) AS total_of_squares
  FROM query_table(numbers) x
  GROUP BY x.name
),
-- Both patterns show in the range, the sum and the sum of squares, so no value need be kept.
_nb_patterns AS (
  SELECT p.name, p.rows,
    p.low IN (0, 1) AND p.high IN (0, 1) AND p.total = round(p.total)
      AND abs(p.total_of_squares - p.total) <= 1e-11 * p.total AS zero_one,
    p.rows = (SELECT sum(c.rows) FROM query_table(classes) c) AND p.low IN (0, 1) AND p.high = p.low + p.rows - 1
      AND p.total = p.rows * (p.low + p.high) / 2
      AND abs(p.total_of_squares - p.high * (p.high + 1) * (2 * p.high + 1) / 6)
        <= 1e-11 * p.total_of_squares AS counts_rows
  FROM _nb_number_profile p
),
_nb_decided AS (
  SELECT c.position, c.name, CASE
    WHEN c.role = 'ignored' THEN ['ignored', 'left out by the options']
    WHEN c.role <> 'open' THEN [c.role, 'named in the options']
    WHEN c.type = '"NULL"' THEN ['ignored', 'no values']
    WHEN regexp_matches(c.type, '^(DATE|TIME|INTERVAL)') THEN ['ignored', 'dates and times are not used']
    WHEN NOT (_nb_is_number(c.type) OR _nb_is_label(c.type)) THEN ['ignored', 'nested and binary types are not used']
    WHEN _nb_named_identifier(c.name) AND l.distinct_values > 1000
      THEN ['ignored', 'an identifier: named like one, with over 1,000 values']
    WHEN _nb_named_identifier(c.name) AND l.distinct_values = l.rows
      THEN ['ignored', 'an identifier: named like one, and every value differs']
    WHEN x.counts_rows AND (x.rows >= 20 OR _nb_named_counter(c.name)) THEN ['ignored', 'it numbers the rows']
    WHEN c.type = 'VARCHAR' AND l.distinct_values > l.rows / 2 AND l.words >= 5
      THEN ['text', 'sentences: mostly distinct, and 5 words or more on average']
    WHEN _nb_is_number(c.type) AND NOT _nb_named_code(c.name)
      THEN if(x.zero_one, ['categorical', 'only 0 and 1'], ['numeric', 'numbers'])
    WHEN l.n >= 20 AND l.distinct_values > l.n / 2
      THEN ['ignored', format('mostly distinct: {:,} values in {:,} rows', l.distinct_values, l.rows::BIGINT)]
    WHEN _nb_is_number(c.type) THEN ['categorical', 'numbers named like a code']
    ELSE ['categorical', 'labels']
  END AS decision
  FROM query_table(columns) c
  LEFT JOIN query_table(labels) l ON l.name = c.name
  LEFT JOIN _nb_patterns x ON x.name = c.name
  WHERE c.role NOT IN ('target', 'weight')
)
SELECT d.position, d.name, d.decision[1] AS kind, d.decision[2] AS note FROM _nb_decided d;
