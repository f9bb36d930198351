-- Numbers as people write them: 1,200.50, 1.200,50 €, (300), 50.00-, 12%, 125K, 39.1 mm.
-- Each `text` here has lost its outer spaces. A `mark` is the decimal mark, '.' or ','.

-- A pattern for a currency.
CREATE OR REPLACE TEMP MACRO _nb_currency() AS '[$€£¥₹]|USD|EUR|GBP|CHF';

-- A pattern for a space inside an amount.
CREATE OR REPLACE TEMP MACRO _nb_thin_space() AS '[ \x{A0}\x{202F}\x{2009}]';

-- A pattern for a unit in words after a number. Only a small letter may touch it: 4G is a code.
CREATE OR REPLACE TEMP MACRO _nb_measure() AS
  format('(?:{0}[A-Z]|{0}?[a-zµμ°])[A-Za-z/²³]{{0,11}}', _nb_thin_space());

-- A pattern for the digits before this mark. They may be grouped in threes, and before a point in
-- lakhs and crores.
CREATE OR REPLACE TEMP MACRO _nb_integer(mark) AS format(
  '(?:\d+|[1-9]\d{{0,2}}(?:[''’ \x{{A0}}\x{{202F}}\x{{2009}}{}]\d{{3}})+{})',
  if(mark = '.', ',', '.'), if(mark = '.', '|[1-9]\d?(?:,\d\d)+,\d{3}', ''));

-- A pattern for digits with this mark, or with none.
CREATE OR REPLACE TEMP MACRO _nb_numeral(mark) AS
  format('(?:{1}(?:[{0}]\d+)?|\d+[{0}]|[{0}]\d+)', mark, _nb_integer(mark));

-- A pattern for a bank's sign, which follows the cents: 2- is a grade, and a 4 DR a car.
CREATE OR REPLACE TEMP MACRO _nb_bank_sign(mark) AS
  format('[{0}]\d\d(?:{1}?(?:{2}))?{1}?(?:[-+−]|[CD][Rr])', mark, _nb_thin_space(), _nb_currency());

-- A pattern for a whole amount: a numeral with its sign or brackets, multiplier and unit.
CREATE OR REPLACE TEMP MACRO _nb_written(mark) AS format(
  '(?:[-+−] ?(?:{0})?|{0}[-+−]?)?{1}|(?:{0})?\((?:{0})?{1}\)|[-+−]?{2}{3}|(?:{0})?{4}',
  format('(?:{}){}*', _nb_currency(), _nb_thin_space()),
  format('{0}(?:{1}?(?:[kKM]|bn))?(?:{1}?(?:{2}|%))?', _nb_numeral(mark), _nb_thin_space(), _nb_currency()),
  _nb_numeral(mark), _nb_measure(), _nb_integer(mark) || _nb_bank_sign(mark));

-- A pattern for a number with an exponent, such as 1.5e-3.
CREATE OR REPLACE TEMP MACRO _nb_scientific(mark) AS
  format('[-+−]?(?:\d+(?:[{0}]\d*)?|[{0}]\d+)[eE][-+]?\d+', mark);

-- A pattern whose group is an amount's multiplier, if it has one.
CREATE OR REPLACE TEMP MACRO _nb_multiplier() AS
  format('[\d.,]{0}?([kKM]|bn)(?:{0}?(?:{1}|%))?\)?$', _nb_thin_space(), _nb_currency());

-- The digits of an amount with this mark, as a cast takes them; or NULL if it is no such amount.
-- A power of ten in the text is exact, where 7 * 0.01 is not 0.07.
CREATE OR REPLACE TEMP MACRO _nb_digits(text, mark) AS CASE
  WHEN regexp_full_match(text, _nb_scientific(mark)) THEN translate(text, ',−', '.-')
  WHEN regexp_full_match(text, _nb_written(mark)) THEN if(regexp_matches(text, '[-−(]|[.,]\d\d\D*D[Rr]$'), '-', '')
    || replace(regexp_replace(text, '[^0-9' || mark || ']', '', 'g'), ',', '.') || 'e'
    || (CASE regexp_extract(text, _nb_multiplier(), 1) WHEN '' THEN 0 WHEN 'M' THEN 6 WHEN 'bn' THEN 9 ELSE 3 END
      - if(contains(text, '%'), 2, 0))
END;

-- An amount's value under this mark, or NULL. Dollars and pounds never have a decimal comma
-- that could be a thousands mark.
CREATE OR REPLACE TEMP MACRO _nb_amount(text, mark) AS try_cast(CASE
  WHEN mark = '.' THEN _nb_digits(text, '.')
  WHEN NOT regexp_matches(text, '[$£]\D*[1-9]\d{0,2}[.,]\d{3}\D*$') THEN _nb_digits(text, ',')
END AS DOUBLE);

-- An amount's unit: a currency's symbol, '%', a word in small letters and the singular, or ''.
CREATE OR REPLACE TEMP MACRO _nb_unit(text) AS CASE
  WHEN contains(text, '%') THEN '%'
  WHEN regexp_matches(text, _nb_currency()) THEN
    replace(replace(replace(regexp_extract(text, _nb_currency()), 'USD', '$'), 'EUR', '€'), 'GBP', '£')
  WHEN regexp_matches(text, _nb_multiplier() || '|' || _nb_bank_sign('.,') || '$') THEN ''
  ELSE lower(regexp_replace(regexp_extract(text, '([A-Za-zµμ°][A-Za-z/²³]*)\)?$', 1), '([a-z]{2})s$', '\1'))
END;

-- Whether a unit is a word, such as mm.
CREATE OR REPLACE TEMP MACRO _nb_is_measure(unit) AS NOT regexp_full_match(unit, '%?|' || _nb_currency());

-- `mark, doubt, unit, whole_under`: the decimal mark that an amount proves, the mark that could be
-- either (as in 1,200), its unit, and the marks under which it is whole.
CREATE OR REPLACE TEMP MACRO _nb_amount_form(text) AS list_transform(
  [{point: _nb_amount(text, '.'), comma: _nb_amount(text, ',')}], lambda _nb_by: {
    mark: CASE WHEN _nb_by['comma'] IS NULL THEN '.' WHEN _nb_by['point'] IS NULL THEN ',' ELSE '' END,
    doubt: if(_nb_by['point'] <> _nb_by['comma'], regexp_extract(text, '[.,]'), ''), unit: _nb_unit(text),
    whole_under: if(_nb_is_whole(coalesce(_nb_by['point'], _nb_by['comma'])), '.', '')
      || if(_nb_is_whole(coalesce(_nb_by['comma'], _nb_by['point'])), ',', '')})[1];

-- Whether a DOUBLE is a whole number, and small enough to be an exact one.
CREATE OR REPLACE TEMP MACRO _nb_is_whole(x) AS x = trunc(x) AND abs(x) < 1e15;
