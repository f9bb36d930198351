-- What a word is.

-- A pattern for the scripts that are written without spaces, where each character is a word.
CREATE OR REPLACE TEMP MACRO _nb_unspaced() AS '\p{Han}\p{Hiragana}\p{Katakana}';

-- A pattern for one word: a run of letters, marks and digits, or one Han or kana character.
CREATE OR REPLACE TEMP MACRO _nb_word() AS format(
  '[{0}]|(?:[^\P{{L}}{0}]|[^\P{{N}}{0}]|\p{{M}})+', _nb_unspaced());

-- A text's words, in order.
CREATE OR REPLACE TEMP MACRO _nb_single_words(text) AS
  regexp_extract_all(lower(nfc_normalize(text::VARCHAR)), _nb_word());

-- The words that training and scoring see. `ngrams := 2` adds adjacent pairs.
CREATE OR REPLACE TEMP MACRO nb_tokens(text, ngrams := 1) AS CASE
  WHEN ngrams = 1 THEN _nb_single_words(text)
  WHEN ngrams = 2 THEN list_transform([_nb_single_words(text)], lambda _nb_words:
    _nb_words || list_transform(list_zip(_nb_words, _nb_words[2:], true),
                                lambda _nb_pair: _nb_pair[1] || ' ' || _nb_pair[2]))[1]
  ELSE error('ngrams must be 1 (words) or 2 (words and adjacent pairs).')
END;

-- Uses of single words add up over any cut at spaces. The pieces repeat far more than documents do,
-- so counting pieces first leaves the word pattern little to read.
CREATE OR REPLACE TEMP MACRO _nb_adds_up_by_piece(text_model, ngrams) AS
  text_model = 'multinomial' AND ngrams = 1;

-- Per feature, class and word, its uses (multinomial) or the documents that have it (otherwise),
-- from a table of `feature, class, value, n` whose values are documents.
CREATE OR REPLACE TEMP MACRO _nb_count_words(documents, text_model, ngrams) AS TABLE
WITH
_nb_pieces AS (
  SELECT p.feature, p.class, p.piece, sum(p.n) AS n
  FROM (
    SELECT d.feature, d.class, d.n, unnest(
      if(_nb_adds_up_by_piece(text_model, ngrams), string_split(d.value, ' '), [d.value])) AS piece
    FROM query_table(documents) d) p
  GROUP BY ALL
)
SELECT w.feature, w.class, w.word, sum(w.n) AS n
FROM (
  SELECT p.feature, p.class, p.n,
    unnest(if(text_model = 'multinomial', p.words, list_distinct(p.words))) AS word
  FROM (
    -- Most pieces are one plain word already.
    SELECT p.*, if(regexp_full_match(p.piece, '[a-z0-9]+'), [p.piece], nb_tokens(p.piece, ngrams := ngrams)) AS words
    FROM _nb_pieces p) p) w
GROUP BY ALL;

-- A model's `vocabulary` rows: each listed word as nb_tokens would write it.
CREATE OR REPLACE TEMP MACRO _nb_vocabulary_rows(vocabulary, ngrams) AS TABLE
SELECT DISTINCT 'vocabulary' AS section, CASE
  WHEN len(v.words) BETWEEN 1 AND ngrams THEN array_to_string(v.words, ' ')
  ELSE error(format('The vocabulary entry ''{}'' has {} words, so no text can match it. An entry is '
    || 'one word, or two with ngrams := 2.', coalesce(v.entry, 'NULL'), coalesce(len(v.words), 0))) END AS value
FROM (SELECT e.entry, _nb_single_words(e.entry) AS words FROM unnest(vocabulary::VARCHAR[]) e(entry)) v;
