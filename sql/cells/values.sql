-- What a cell means: its text, the key it is matched by, its number.

-- A pattern for the types, as typeof() writes them, that hold numbers.
CREATE OR REPLACE TEMP MACRO _nb_number_types() AS '[A-Z]*INT(EGER)?|BIGNUM|FLOAT|DOUBLE|DECIMAL.*\)';

-- Whether a type holds numbers.
CREATE OR REPLACE TEMP MACRO _nb_is_number(type) AS type SIMILAR TO _nb_number_types();

-- Whether a type holds labels.
CREATE OR REPLACE TEMP MACRO _nb_is_label(type) AS
  type IN ('VARCHAR', 'BOOLEAN', 'UUID') OR type LIKE 'ENUM(%)' OR type LIKE 'VARCHAR COLLATE %';

-- A pattern for one outer space: space, tab, line break, no-break space or ideographic space.
CREATE OR REPLACE TEMP MACRO _nb_space() AS '[ \t\n\r\x{A0}\x{3000}]';

-- A cell as text that is compared byte by byte, whatever its column's or the connection's collation.
CREATE OR REPLACE TEMP MACRO _nb_exact(cell) AS (cell::VARCHAR COLLATE "C");

-- What a column's name is matched by: case, spacing and Unicode form make no difference.
CREATE OR REPLACE TEMP MACRO _nb_name_key(name) AS
  translate(replace(lower(nfc_normalize(trim(
    regexp_replace(_nb_exact(name), '[\s\pZ\v\x1C-\x1F\x85]+', ' ', 'g')))), 'ß', 'ss'), 'ςµ', 'σμ');

-- A cell as text. DECIMAL 1.50 reads like DOUBLE 1.5; the text '1.50' stays as it is.
CREATE OR REPLACE TEMP MACRO _nb_text(cell) AS _nb_exact(if(typeof(cell) LIKE 'DECIMAL%',
  regexp_replace(cell::VARCHAR, '(\.\d*[1-9])0+$', '\1'), cell::VARCHAR));

-- A text without its outer spaces.
CREATE OR REPLACE TEMP MACRO _nb_trimmed(text) AS
  regexp_replace(text, '^' || _nb_space() || '+|' || _nb_space() || '+$', '', 'g');

-- A cell as it is shown: without its outer spaces, and 1.0 as 1.
CREATE OR REPLACE TEMP MACRO _nb_spelling(cell) AS
  regexp_replace(_nb_trimmed(_nb_text(cell)), '^(-?\d+)\.0+$', '\1');

-- A pattern for a gap: blank, `?` or NaN. "Nan" is a name, so the spellings are exact.
CREATE OR REPLACE TEMP MACRO _nb_gap() AS format('^{0}*(?:\?|-?nan|NaN)?{0}*$', _nb_space());

-- Whether a cell is NULL or a gap.
CREATE OR REPLACE TEMP MACRO _nb_is_missing(cell) AS coalesce(regexp_matches(_nb_exact(cell), _nb_gap()), true);

-- The text that values and classes are matched by: '' for NULL or blank, '?' for other gaps.
CREATE OR REPLACE TEMP MACRO _nb_key(cell, case_sensitive) AS _nb_exact(CASE
  WHEN _nb_is_missing(cell) THEN if(_nb_spelling(cell) <> '', '?', '')
  WHEN case_sensitive THEN nfc_normalize(_nb_spelling(cell))
  ELSE lower(nfc_normalize(_nb_spelling(cell)))
END);

-- Names for a message: 'a', 'b', 'c'. A long list ends in a count.
CREATE OR REPLACE TEMP MACRO _nb_listed(names) AS
  '''' || array_to_string(names[:100], ''', ''') || ''''
  || if(len(names) > 100, ' and ' || len(names) - 100 || ' more', '');

-- Stops the query over a cell of a numeric feature. Past 1e100, squares would overflow.
CREATE OR REPLACE TEMP MACRO _nb_not_a_number(cell, feature) AS error(format(
  'Column ''{}'' is numeric, but holds ''{}'', which is not a finite number below 1e100. '
  || 'Correct the value, or train with the column as categorical.', feature, cell::VARCHAR));

-- A cell as a DOUBLE, or NULL if it is not a usable number.
CREATE OR REPLACE TEMP MACRO _nb_parse_number(cell) AS CASE
  WHEN abs(try_cast(cell AS DOUBLE)) < 1e100 THEN try_cast(cell AS DOUBLE)
  WHEN abs(try_cast(_nb_spelling(cell) AS DOUBLE)) < 1e100 THEN try_cast(_nb_spelling(cell) AS DOUBLE)
END;

-- A name, and a string, as they are written in SQL.
CREATE OR REPLACE TEMP MACRO _nb_identifier(name) AS '"' || replace(name, '"', '""') || '"';
CREATE OR REPLACE TEMP MACRO _nb_literal(text) AS '''' || replace(text, '''', '''''') || '''';

-- A source's columns, without reading a row.
CREATE OR REPLACE TEMP MACRO _nb_schema(source) AS TABLE
SELECT row_number() OVER () AS position, d.column_name AS name, d.column_type AS type
FROM (DESCRIBE FROM query_table(source)) d;

-- The members of an ENUM type, in order. Empty for any other type.
CREATE OR REPLACE TEMP MACRO _nb_members(type) AS list_transform(
  regexp_extract_all(if(type LIKE 'ENUM(%)', type, ''), '''((?:[^'']|'''')*)''', 1),
  lambda _nb_member: replace(_nb_member, '''''', ''''));

-- A row's weight, from its cell of the column `name`. With no such column, every row weighs 1.
CREATE OR REPLACE TEMP MACRO _nb_row_weight(cell, name) AS CASE
  WHEN name IS NULL THEN 1
  WHEN try_cast(cell AS DOUBLE) BETWEEN 0 AND 1e100 THEN try_cast(cell AS DOUBLE)
  WHEN typeof(cell) = '"NULL"' THEN error(format('There is no column ''{}'' with weights in it.', name))
  ELSE error(format('The weight ''{}'' holds {}. Every weight must be a number, 0 or more.',
    name, coalesce(cell::VARCHAR, 'NULL')))
END;

-- A 64-bit hash of a text. hash() alone can miss changes that are eight bytes apart, so the text
-- goes in twice, shifted.
CREATE OR REPLACE TEMP MACRO _nb_fingerprint(text) AS hash(text, substr(text, 2));
