-- Texts: how often each token comes with each class.

-- Whether a text model counts every use of a token. The others count the documents that have it.
CREATE OR REPLACE TEMP MACRO _nb_counts_uses(options) AS (options ->> 'text_model') IN ('multinomial', 'complement');

-- The words of a piece of text. Most pieces are one plain word already.
CREATE OR REPLACE TEMP MACRO _nb_words_of(piece) AS
  CASE WHEN regexp_full_match(piece, '[a-z0-9]+') THEN [piece] ELSE _nb_single_words(piece) END;

-- A text's words and adjacent pairs of words.
CREATE OR REPLACE TEMP MACRO _nb_words_and_pairs(text) AS nb_tokens(text, ngrams := 2);

-- The query for `feature, class, token, n` from a table of `feature, class, value, n` whose values are documents.
-- `tokenizing` is the SQL that cuts a `piece` into tokens. Uses of words or letters add up over any cut at
-- spaces, and the pieces repeat far more than documents do, so counting them first leaves little to cut.
CREATE OR REPLACE TEMP MACRO _nb_token_counts_sql(documents, tokenizing, by_pieces, options) AS format($sql$
  SELECT t.feature, t.class, t.token, sum(t.n) AS n
  FROM (SELECT p.feature, p.class, p.n, unnest({}({})) AS token FROM ({}) p) t
  GROUP BY ALL$sql$,
  if(_nb_counts_uses(options), '', 'list_distinct'), tokenizing, format(if(by_pieces AND _nb_counts_uses(options), $sql$
    SELECT p.feature, p.class, p.piece, sum(p.n) AS n
    FROM (SELECT d.feature, d.class, d.n, unnest(string_split(d.value, ' ')) AS piece FROM {} d) p GROUP BY ALL$sql$,
    'SELECT d.feature, d.class, d.n, d.value AS piece FROM {} d'), documents));

-- `name, position, tokens, term`: the tables of tokens to count for each column. A text has a table of words
-- under its own name, one of letters if the options give their length, and under `damped` one of word pairs.
-- A category has only those that `terms` lists.
CREATE OR REPLACE TEMP MACRO _nb_token_tables(features, options) AS TABLE
SELECT t.name, t.position, t.tokens, if(t.kind = 'text' AND t.tokens = 'words', t.name, format('{} ({})', t.name, t.tokens)) AS term
FROM (
  SELECT k.name, k.position, k.kind, unnest(list_where(['words', 'word pairs', 'letters'], [true,
    (options ->> 'text_model') = 'damped' AND (options ->> 'ngrams')::DOUBLE = 2, (options ->> 'letters')::DOUBLE > 0])) AS tokens
  FROM query_table(features) k WHERE k.kind IN ('text', 'categorical')) t
WHERE term = t.name OR _nb_wants_term(options, term, t.kind = 'text');

-- The `vocabulary` of the options, one `value` for each entry, as nb_tokens would write it.
CREATE OR REPLACE TEMP MACRO _nb_listed_words(options) AS TABLE
SELECT DISTINCT CASE
  WHEN len(v.words) BETWEEN 1 AND (options ->> 'ngrams')::DOUBLE THEN array_to_string(v.words, ' ')
  ELSE error(format('The vocabulary entry ''{}'' has {} words, so no text can match it. An entry is '
    || 'one word, or two with ngrams := 2.', coalesce(v.entry, 'NULL'), coalesce(len(v.words), 0))) END AS value
FROM (SELECT v.entry, _nb_single_words(v.entry) AS words FROM unnest(_nb_names(json_extract(options, 'vocabulary'))) v(entry)) v;

-- A model's `documents`, `word` and `vocabulary` rows, and the `feature` and `reads` rows of the tables of
-- tokens that are not named after their column.
CREATE OR REPLACE TEMP MACRO _nb_word_rows(evidence, features, options) AS TABLE
WITH
_nb_tables AS MATERIALIZED (FROM _nb_token_tables(features, options)),
_nb_documents AS NOT MATERIALIZED (FROM query_table(evidence) e WHERE e.value IS NOT NULL AND e.second IS NULL),
_nb_for_words AS (FROM _nb_documents d SEMI JOIN _nb_tables t ON t.name = d.feature AND t.tokens <> 'letters'),
_nb_for_letters AS (FROM _nb_documents d SEMI JOIN _nb_tables t ON t.name = d.feature AND t.tokens = 'letters'),
_nb_tokens AS (
  SELECT w.*, 'words' AS cut FROM query(_nb_token_counts_sql('_nb_for_words',
    if((options ->> 'ngrams')::DOUBLE = 1, '_nb_words_of(p.piece)', '_nb_words_and_pairs(p.piece)'),
    (options ->> 'ngrams')::DOUBLE = 1, options)) w
  UNION ALL
  SELECT w.*, 'letters' FROM query(if((options ->> 'letters')::DOUBLE = 0, 'SELECT NULL, NULL, NULL, NULL WHERE false',
    _nb_token_counts_sql('_nb_for_letters', format('_nb_letter_runs(_nb_words_of(p.piece), {}::INTEGER)', options ->> 'letters'), true, options))) w
  UNION ALL
  SELECT e.feature, e.class, e.value, e.n, e.second FROM query_table(evidence) e WHERE e.second IS NOT NULL
),
_nb_listed AS (FROM query(if((options ->> 'vocabulary') IS NULL,
  'SELECT NULL::VARCHAR AS value WHERE false', format('FROM _nb_listed_words({})', _nb_literal(options)))))
SELECT 'word' AS section, t.term AS feature, w.token AS value, w.class, w.n
FROM _nb_tokens w JOIN _nb_tables t ON t.name = w.feature
  AND t.tokens = if((options ->> 'text_model') = 'damped' AND w.cut = 'words' AND contains(w.token, ' '), 'word pairs', w.cut)
WHERE (options ->> 'vocabulary') IS NULL OR w.token IN (FROM _nb_listed)
UNION ALL BY NAME
SELECT 'documents' AS section, t.term AS feature, d.class, sum(d.n) AS n
FROM _nb_documents d JOIN _nb_tables t ON t.name = d.feature GROUP BY ALL
UNION ALL BY NAME
SELECT t.term AS feature, unnest(['feature', 'reads']) AS section, unnest(['text', t.name]) AS value,
  unnest([t.position, 1]) AS position, unnest([
    CASE t.tokens WHEN 'words' THEN 'words' WHEN 'letters' THEN 'runs of letters' ELSE 'adjacent words' END
      || ', as a table of their own', t.tokens]) AS detail
FROM _nb_tables t WHERE t.term <> t.name
UNION ALL BY NAME
SELECT 'vocabulary' AS section, v.value FROM _nb_listed v;
