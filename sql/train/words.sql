-- Texts: how often each word comes with each class.

-- Whether the options want a term that is not named after its column. `terms` lists exactly those
-- that are wanted; without it, `usually` decides.
CREATE OR REPLACE TEMP MACRO _nb_wants_term(options, term, usually) AS coalesce(
  list_contains([lower(_nb_term) FOR _nb_term IN json_extract(options, 'terms')::VARCHAR[]], lower(term)), usually);

-- Whether a text model counts every use of a token. The others count the documents that have it.
CREATE OR REPLACE TEMP MACRO _nb_counts_uses(text_model) AS text_model IN ('multinomial', 'complement');

-- `feature, class, word, n`, from a table of `feature, class, value, n` whose values are documents: a
-- word's uses under `multinomial` and `complement`, and otherwise the documents that have it.
CREATE OR REPLACE TEMP MACRO _nb_word_counts(documents, given) AS TABLE
WITH
_nb_rule AS (SELECT _nb_counts_uses(g.settings['text_model']) AS uses, g.settings['ngrams'] = 1 AS single FROM query_table(given) g),
-- Uses of single words add up over any cut at spaces. The pieces repeat far more than documents do,
-- so counting pieces first leaves the word pattern little to read.
_nb_pieces AS (
  SELECT p.feature, p.class, p.piece, sum(p.n) AS n
  FROM (
    SELECT d.feature, d.class, d.n, unnest(string_split(d.value, if(r.uses AND r.single, ' ', NULL))) AS piece
    FROM query_table(documents) d, _nb_rule r) p
  GROUP BY ALL
)
SELECT w.feature, w.class, w.word, sum(w.n) AS n
FROM (
  SELECT p.feature, p.class, p.n, unnest(if(p.uses, p.words, list_distinct(p.words))) AS word
  FROM (
    -- Most pieces are one plain word already.
    SELECT p.*, r.uses, CASE WHEN regexp_full_match(p.piece, '[a-z0-9]+') THEN [p.piece]
      WHEN r.single THEN nb_tokens(p.piece) ELSE nb_tokens(p.piece, ngrams := 2) END AS words
    FROM _nb_pieces p, _nb_rule r) p) w
GROUP BY ALL;

-- A listed word as nb_tokens would write it.
CREATE OR REPLACE TEMP MACRO _nb_vocabulary_word(entry, words, ngrams) AS CASE
  WHEN len(words) BETWEEN 1 AND ngrams THEN array_to_string(words, ' ')
  ELSE error(format('The vocabulary entry ''{}'' has {} words, so no text can match it. An entry is '
    || 'one word, or two with ngrams := 2.', coalesce(entry, 'NULL'), coalesce(len(words), 0))) END;

-- `name, position, tokens, term`: the tables of tokens to count for each column. A text has a table of words
-- under its own name, one of letters if the options give their length, and under `damped` one of word pairs.
-- A category has only those that `terms` lists.
CREATE OR REPLACE TEMP MACRO _nb_token_tables(kinds, given) AS TABLE
SELECT k.name, k.position, t.tokens,
  if(k.kind = 'text' AND t.tokens = 'words', k.name, format('{} ({})', k.name, t.tokens)) AS term
FROM query_table(kinds) k, query_table(given) g, (VALUES ('words'), ('word pairs'), ('letters')) t(tokens)
WHERE k.kind IN ('text', 'categorical') AND (term = k.name OR _nb_wants_term(g.options, term, k.kind = 'text'))
  AND CASE t.tokens
    WHEN 'word pairs' THEN g.settings['text_model'] = 'damped' AND g.settings['ngrams'] = 2
    WHEN 'letters' THEN g.settings['letters'] > 0
    ELSE true END;

-- A model's `documents`, `word` and `vocabulary` rows, and the `feature` and `reads` rows of the tables of
-- tokens that are not named after their column.
CREATE OR REPLACE TEMP MACRO _nb_word_rows(evidence, kinds, given) AS TABLE
WITH
_nb_tables AS MATERIALIZED (FROM _nb_token_tables(kinds, given)),
_nb_documents AS NOT MATERIALIZED (FROM query_table(evidence) e WHERE e.value IS NOT NULL AND e.second IS NULL),
_nb_for_words AS (FROM _nb_documents d SEMI JOIN _nb_tables t ON t.name = d.feature AND t.tokens <> 'letters'),
_nb_tokens AS (
  SELECT w.*, false AS letters FROM _nb_word_counts('_nb_for_words', given) w
  UNION ALL
  SELECT r.feature, r.class, r.run, sum(r.n), true
  FROM (
    SELECT d.feature, d.class, d.n, unnest(if(d.uses, d.runs, list_distinct(d.runs))) AS run
    FROM (
      SELECT d.*, _nb_counts_uses(g.settings['text_model']) AS uses, nb_tokens(d.value, letters := g.settings['letters']::INTEGER) AS runs
      FROM _nb_documents d SEMI JOIN _nb_tables t ON t.name = d.feature AND t.tokens = 'letters', query_table(given) g) d) r
  GROUP BY ALL
  UNION ALL
  SELECT e.feature, e.class, e.value, e.n, e.second = 'letters' FROM query_table(evidence) e WHERE e.second IS NOT NULL
),
_nb_listed_words AS MATERIALIZED (
  SELECT DISTINCT _nb_vocabulary_word(v.entry, v.words, v.ngrams) AS value
  FROM (SELECT v.*, _nb_single_words(v.entry) AS words
    FROM (SELECT unnest(_nb_names(json_extract(g.options, 'vocabulary'))) AS entry, g.settings['ngrams'] AS ngrams FROM query_table(given) g) v) v
)
SELECT 'word' AS section, t.term AS feature, w.word AS value, w.class, w.n
FROM _nb_tokens w CROSS JOIN (SELECT g.settings, (g.options ->> 'vocabulary') IS NULL AS any_word FROM query_table(given) g) g
JOIN _nb_tables t ON t.name = w.feature AND t.tokens = CASE
  WHEN w.letters THEN 'letters'
  WHEN g.settings['text_model'] = 'damped' AND contains(w.word, ' ') THEN 'word pairs'
  ELSE 'words' END
WHERE g.any_word OR w.word IN (FROM _nb_listed_words)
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
SELECT 'vocabulary' AS section, v.value FROM _nb_listed_words v;
