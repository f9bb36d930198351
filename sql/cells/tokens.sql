-- How a text is cut into tokens.

-- A pattern for the scripts that are written without spaces, where each character is a word.
CREATE OR REPLACE TEMP MACRO _nb_unspaced() AS '\p{Han}\p{Hiragana}\p{Katakana}';

-- A pattern for one word: a run of letters, marks and digits, or one Han or kana character.
CREATE OR REPLACE TEMP MACRO _nb_word() AS format(
  '[{0}]|(?:[^\P{{L}}{0}]|[^\P{{N}}{0}]|\p{{M}})+', _nb_unspaced());

-- A text's words, in order.
CREATE OR REPLACE TEMP MACRO _nb_single_words(text) AS
  regexp_extract_all(lower(nfc_normalize(text::VARCHAR)), _nb_word());

-- The runs of `size` characters in each of a list of words, once it has a space at both ends. A
-- shorter word stays whole.
CREATE OR REPLACE TEMP MACRO _nb_letter_runs(words, size) AS flatten([
  [substr(' ' || _nb_one_word || ' ', _nb_start, size) FOR _nb_start IN range(1, greatest(length(_nb_one_word) + 4 - size, 2))]
  FOR _nb_one_word IN words]);

-- The tokens that training and scoring see: a text's words, with `ngrams := 2` its adjacent pairs too,
-- or with `letters := 4` the runs of four characters in its words.
CREATE OR REPLACE TEMP MACRO nb_tokens(text, ngrams := 1, letters := 0) AS CASE
  WHEN letters > 0 THEN _nb_letter_runs(_nb_single_words(text), letters::INTEGER)
  WHEN ngrams = 1 THEN _nb_single_words(text)
  WHEN ngrams = 2 THEN list_transform([_nb_single_words(text)], lambda _nb_words:
    _nb_words || list_transform(list_zip(_nb_words, _nb_words[2:], true),
                                lambda _nb_pair: _nb_pair[1] || ' ' || _nb_pair[2]))[1]
  ELSE error('ngrams must be 1 (words) or 2 (words and adjacent pairs).')
END;
