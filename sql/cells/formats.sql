-- Reading a cell as training read its column. Every route scores what these macros return.

-- The markers of a missing cell that a format has unless it lists its own.
CREATE OR REPLACE TEMP MACRO _nb_usual_missing() AS
  ['NA', 'N/A', 'n/a', 'N/a', '#N/A', 'NULL', 'null', 'Null', 'NaN', 'nan'];

-- The `input` that the macros below take: a column's name, the JSON of its format (NULL if it was
-- trained on in SQL), and its training range (NULL if unknown).
CREATE OR REPLACE TEMP MACRO _nb_input(name, reading, low := NULL, high := NULL) AS {
  name: name, kind: reading::JSON ->> 'kind', decimal: reading::JSON ->> 'decimal', unit: reading::JSON ->> 'unit',
  day_first: (reading::JSON ->> 'day_first')::BOOLEAN, zoned: (reading::JSON ->> 'zoned')::BOOLEAN,
  missing: if(reading IS NULL, [], coalesce((reading::JSON -> 'missing')::VARCHAR[], _nb_usual_missing())),
  low: low::DOUBLE, high: high::DOUBLE};

-- Whether a cell is spelt as one of the markers.
CREATE OR REPLACE TEMP MACRO _nb_is_marker(cell, markers) AS
  list_contains(markers, _nb_exact(_nb_trimmed(_nb_text(cell))));

-- Whether a number is one of the markers, as -999.0 is -999.
CREATE OR REPLACE TEMP MACRO _nb_is_marked_number(x, markers) AS list_contains(
  list_transform(markers, lambda _nb_marker: try_cast(replace(_nb_marker, ',', '.') AS DOUBLE)), x);

-- Whether a cell is missing: NULL, a gap or a marker.
CREATE OR REPLACE TEMP MACRO _nb_is_gap(cell, input) AS _nb_is_missing(cell) OR _nb_is_marker(cell, input['missing'])
  OR (_nb_is_number(typeof(cell)) AND _nb_is_marked_number(try_cast(cell AS DOUBLE), input['missing']));

-- A text's number under a stored decimal mark, or NULL. With none stored either mark will do, but
-- `1,200` is no number, and `1.200` is 1.2.
CREATE OR REPLACE TEMP MACRO _nb_marked_amount(text, mark) AS list_transform(
  [[_nb_amount(text, '.'), _nb_amount(text, ',')]], lambda _nb_both: CASE
    WHEN mark = '.' THEN _nb_both[1]
    WHEN mark = ',' THEN if(regexp_matches(text, '[$£]'), coalesce(_nb_both[2], _nb_both[1]), _nb_both[2])
    WHEN _nb_both[1] <> _nb_both[2] AND contains(text, ',') THEN NULL
    ELSE coalesce(_nb_both[1], _nb_both[2])
  END)[1];

-- `x, unit`: a cell's number, or NULL, and the unit that it is written in, or ''.
CREATE OR REPLACE TEMP MACRO _nb_quantity(cell, input) AS CASE
  WHEN input['kind'] IS NULL OR _nb_is_number(typeof(cell)) OR typeof(cell) = 'BOOLEAN'
    THEN {x: _nb_parse_number(cell), unit: ''}
  ELSE list_transform([_nb_trimmed(_nb_exact(cell))], lambda _nb_written: {
    x: coalesce(_nb_marked_amount(_nb_written, input['decimal']), if(input['unit'] = 'day', _nb_days(_nb_written), NULL)),
    unit: _nb_unit(_nb_written)})[1]
END;

-- Whether a number lies further outside the training range than the range is wide.
CREATE OR REPLACE TEMP MACRO _nb_is_outside(x, input) AS
  coalesce(x NOT BETWEEN 2 * input['low'] - input['high'] AND 2 * input['high'] - input['low'], false);

-- Why a number in a unit ('' for none) is refused, or NULL. A bare 0.2 passes for percentages of 3% to 19%,
-- though it is past their range. `15%` is refused for plain numbers of 0 to 30, though 0.15 is in theirs.
CREATE OR REPLACE TEMP MACRO _nb_unit_fault(x, unit, input) AS CASE
  WHEN unit <> '' AND unit <> input['unit']
    THEN format('is in {}, but training had {}. Convert it.', unit, input['unit'])
  WHEN input['unit'] IS NULL AND _nb_is_measure(unit)
    THEN 'is not a number, and training had no unit. Correct it.'
  WHEN input['unit'] = '%' AND unit = '' AND x / 100 BETWEEN input['low'] AND input['high']
    AND x NOT BETWEEN input['low'] AND input['high'] AND (abs(x) >= 1 OR _nb_is_outside(x, input))
    THEN format('has no % sign, but training had percentages. Write {:g}% or {:g}%, whichever is meant.', 1e0 * x, 1e2 * x)
  WHEN input['unit'] IS NULL AND unit = '%' AND x <> 0 AND 1e2 * x BETWEEN input['low'] AND input['high']
    AND (x NOT BETWEEN input['low'] AND input['high'] OR input['high'] > 10)
    THEN format('is a percentage, but training had plain numbers. Write {:g} or {:g}, whichever is meant.', 1e2 * x, 1e0 * x)
END;

-- Stops the query over a cell.
CREATE OR REPLACE TEMP MACRO _nb_refuse(cell, input, problem) AS
  error(format('''{}'' in column ''{}'' {}', cell::VARCHAR, input['name'], problem));

-- A cell of a number column as a DOUBLE, or NULL if it is missing. Anything else is refused.
CREATE OR REPLACE TEMP MACRO _nb_read_number(cell, input) AS list_transform(
  [_nb_quantity(cell, input)], lambda _nb_read: CASE
    WHEN _nb_is_gap(cell, input) OR _nb_is_marked_number(_nb_read['x'], input['missing']) THEN NULL
    WHEN abs(_nb_read['x']) < 1e100 THEN
      coalesce(_nb_refuse(cell, input, _nb_unit_fault(_nb_read['x'], _nb_read['unit'], input)), _nb_read['x'])
    WHEN input['kind'] IS NOT NULL AND regexp_full_match(cell::VARCHAR, '\D*\d[^eE]*[.,]\d+\D*') THEN _nb_refuse(cell, input,
      coalesce('is not a number with the decimal mark of training, ''' || input['decimal'] || '''.',
        'is not a number, or can be read with either decimal mark.') || ' Cast the column to DOUBLE.')
    ELSE _nb_not_a_number(cell, input['name'])
  END)[1];

-- A cell of a category, as the text to give _nb_key; or of a text, as the text to give nb_tokens.
-- A marker is NULL. In a tick column a blank is the value (blank), so there a marker is `?`.
CREATE OR REPLACE TEMP MACRO _nb_read_word(cell, input) AS _nb_exact(CASE
  WHEN input['kind'] = 'tick' AND coalesce(_nb_trimmed(_nb_exact(cell)), '') = '' THEN '(blank)'
  WHEN _nb_is_gap(cell, input) THEN if(input['kind'] = 'tick', '?', NULL)
  WHEN input['kind'] = 'boolean' AND regexp_full_match(_nb_trimmed(_nb_exact(cell)), '(?i)true|false')
    THEN lower(_nb_exact(cell))
  ELSE _nb_text(cell)
END);

-- The same in any format. Where the categories were numbers, `007` is 7 and `1,0` is 1.
CREATE OR REPLACE TEMP MACRO _nb_read_label(cell, input) AS list_transform(
  [_nb_read_word(cell, input)], lambda _nb_word: _nb_exact(CASE
    WHEN input['kind'] IS DISTINCT FROM 'number' OR _nb_is_number(typeof(cell)) THEN _nb_word
    ELSE list_transform([_nb_quantity(_nb_word, input)], lambda _nb_read: CASE
      WHEN _nb_is_marked_number(_nb_read['x'], input['missing']) THEN NULL
      WHEN abs(_nb_read['x']) < 1e15 AND _nb_unit_fault(_nb_read['x'], _nb_read['unit'], input) IS NULL
        THEN _nb_spelling(_nb_read['x'])
      ELSE _nb_word END)[1]
  END))[1];

-- Why times that have a zone, or have none, cannot be compared with those of training.
CREATE OR REPLACE TEMP MACRO _nb_zone_fault(zoned) AS if(zoned,
  'has a time zone, but the times in training had none. Give the local time, without its zone.',
  'has no time zone, but the times in training had one. Add it, as in 2024-01-31 09:30+01:00.');

-- `moment, fault`: a cell's TIMESTAMP, or NULL, and why it cannot be taken, or NULL. Its day and month
-- may stand against the order of training; or it may be like 1/2/2024, where training showed no order.
-- It may lack training's time zone, or add one. Or it may be a date in a form that would pass for a
-- gap: a sheet's 45000, 20240131, or a struct.
CREATE OR REPLACE TEMP MACRO _nb_dated(cell, input) AS list_transform(
  [list_transform([true, false], lambda _nb_day_first: _nb_timestamp(_nb_trimmed(_nb_exact(cell)), _nb_day_first))],
  lambda _nb_both: {
    moment: CASE input['day_first'] WHEN true THEN _nb_both[1] WHEN false THEN _nb_both[2]
      ELSE coalesce(_nb_both[1], _nb_both[2]) END,
    fault: coalesce(CASE
      WHEN regexp_matches(_nb_exact(cell), '\d:\d') AND regexp_matches(_nb_trimmed(_nb_exact(cell)), _nb_zone()) <> input['zoned']
        THEN _nb_zone_fault(NOT input['zoned'])
    END, CASE
      WHEN regexp_full_match(_nb_exact(cell), '\d{5,}(\.\d*)?|\{.*\}') THEN 'is not written as a date'
      WHEN input['day_first'] IS NULL THEN if(_nb_both[1] <> _nb_both[2], 'can be read with the day or the month first', NULL)
      WHEN _nb_both[if(input['day_first'], 1, 2)] IS NULL AND coalesce(_nb_both[1], _nb_both[2]) IS NOT NULL
        THEN 'has its day and month in another order than training had'
    END || '. Write dates as 2024-01-31.')})[1];

-- Whether a type holds dates that need no parsing.
CREATE OR REPLACE TEMP MACRO _nb_is_plain_date(type) AS regexp_full_match(type, 'DATE|TIMESTAMP(_\w+)?');

-- A cell of a date column as a TIMESTAMP, or NULL if it is missing or no date. A fault is refused.
CREATE OR REPLACE TEMP MACRO _nb_read_date(cell, input) AS CASE
  WHEN _nb_is_plain_date(typeof(cell)) THEN if(isfinite(try_cast(cell AS TIMESTAMP)), try_cast(cell AS TIMESTAMP), NULL)
  WHEN NOT _nb_is_gap(cell, input) THEN list_transform([_nb_dated(cell, input)],
    lambda _nb_read: coalesce(_nb_refuse(cell, input, _nb_read['fault']), _nb_read['moment']))[1]
END;

-- One row: a table's `name`, even if the caller left out its quotes. Inside query(), a bare name is a string.
CREATE OR REPLACE TEMP MACRO _nb_as_named(name) AS TABLE FROM query('SELECT ' || _nb_literal(name) || ' AS name');
