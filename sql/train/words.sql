-- Texts: how often each word comes with each class.

-- Whether the options want a term that is not named after its column. `terms` lists exactly those
-- that are wanted; without it, `usually` decides.
CREATE OR REPLACE TEMP MACRO _nb_wants_term(options, term, usually) AS coalesce(
  list_contains([lower(_nb_term) FOR _nb_term IN json_extract(options, 'terms')::VARCHAR[]], lower(term)), usually);

-- `feature, class, word, n`, from a table of `feature, class, value, n` whose values are documents: a
-- word's uses under `multinomial`, and otherwise the documents that have it.
CREATE OR REPLACE TEMP MACRO _nb_word_counts(documents, given) AS TABLE
WITH
_nb_rule AS (SELECT g.settings['text_model'] = 'multinomial' AS uses, g.settings['ngrams'] = 1 AS single FROM query_table(given) g),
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

-- A model's `documents`, `word` and `vocabulary` rows. Under `damped`, word pairs are a term of their own.
CREATE OR REPLACE TEMP MACRO _nb_word_rows(evidence, kinds, given) AS TABLE
WITH
_nb_documents AS NOT MATERIALIZED (FROM query_table(evidence) e WHERE e.statistic = 'words' AND e.second IS NULL),
_nb_all_words AS (
  FROM _nb_word_counts('_nb_documents', given)
  UNION ALL
  SELECT e.feature, e.class, e.value, e.n FROM query_table(evidence) e WHERE e.second = 'word'
),
_nb_listed_words AS MATERIALIZED (
  SELECT DISTINCT _nb_vocabulary_word(v.entry, v.words, v.ngrams) AS value
  FROM (SELECT v.*, _nb_single_words(v.entry) AS words
    FROM (SELECT unnest(_nb_names(json_extract(g.options, 'vocabulary'))) AS entry, g.settings['ngrams'] AS ngrams FROM query_table(given) g) v) v
),
_nb_text_terms AS MATERIALIZED (
  SELECT k.name, k.position, k.kind, g.settings['text_model'] = 'damped' AS apart, (g.options ->> 'vocabulary') IS NULL AS any_word,
    CASE WHEN apart AND g.settings['ngrams'] = 2 AND _nb_wants_term(g.options, k.name || ' (word pairs)', true)
      THEN k.name || ' (word pairs)' END AS pairs
  FROM query_table(kinds) k, query_table(given) g WHERE k.statistic = 'words'
)
SELECT 'word' AS section, if(t.apart AND contains(w.word, ' '), t.pairs, t.name) AS feature, w.word AS value, w.class, w.n
FROM _nb_all_words w JOIN _nb_text_terms t ON t.name = w.feature
WHERE (t.pairs IS NOT NULL OR NOT (t.apart AND contains(w.word, ' ')))
  AND (t.any_word OR w.word IN (FROM _nb_listed_words))
UNION ALL BY NAME
SELECT 'documents' AS section, unnest(list_distinct([t.name, t.pairs])) AS feature, d.class, sum(d.n) AS n
FROM _nb_documents d JOIN _nb_text_terms t ON t.name = d.feature GROUP BY t.name, t.pairs, d.class
UNION ALL BY NAME
SELECT t.pairs AS feature, unnest(['feature', 'reads']) AS section, unnest([t.kind, t.name]) AS value,
  unnest([t.position, 1]) AS position, unnest(['adjacent words, as a table of their own', 'word pairs']) AS detail
FROM _nb_text_terms t WHERE t.pairs IS NOT NULL
UNION ALL BY NAME
SELECT 'vocabulary' AS section, v.value FROM _nb_listed_words v;
