-- What a column's name says about it. See docs/roles.md.

-- Whether a name, as lower-case words, is this pattern. PassengerId is "passenger id", and # is a word.
CREATE OR REPLACE TEMP MACRO _nb_reads_as(name, pattern) AS regexp_full_match(trim(lower(regexp_replace(
  replace(regexp_replace(name, '([a-z])([A-Z])', '\1 \2', 'g'), '#', ' no'), '[ -/:-@\[-`{-~]+', ' ', 'g'))), pattern);

-- Whether a column is named like an identifier, a key or a counter: row_id, Invoice #, phone; not paid.
CREATE OR REPLACE TEMP MACRO _nb_named_key(name) AS _nb_reads_as(name,
  '(.* )?(id|uuid|guid|key|no|nr|num|number|idx|ref|ssn|(tele)?phone)|id .*|tid|s?r?no|serial|index|row( ?(names?|index|id|num))?');

-- Whether a column's numbers are labels, by its name.
CREATE OR REPLACE TEMP MACRO _nb_named_code(name) AS
  _nb_reads_as(name, '(.* )?(id|uuid|guid|zip|zipcode|postcode|code)|id .*');

-- Whether a column has a name that DuckDB, pandas, Spark or R made up for it.
CREATE OR REPLACE TEMP MACRO _nb_unnamed(name) AS
  regexp_full_match(name, '(?i)\s*|(column ?|unnamed: ?|_c|\.\.\.)\d+|__index_level_\d+__');
