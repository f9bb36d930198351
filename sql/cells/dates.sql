-- Dates, times and durations as people write them. Each `text` here has lost its outer spaces.

-- A pattern for a day: 2024-01-31, 31/1/24, 1-31-2024, 31.01.2024, 31 Jan 2024, January 31, 2024.
CREATE OR REPLACE TEMP MACRO _nb_day() AS format(
  '\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|[0-3]\d\.[01]\d\.\d\d'
  || '|\d\d?[-/ ]{0}[-/ ]\d\d(?:\d\d)?|{0} \d\d?, \d{{4}}',
  '(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*');

-- A pattern for a day, a time or both. Its groups are the day, hour, minute, second, a or p, and
-- the sign, hours and minutes of the offset from UTC.
CREATE OR REPLACE TEMP MACRO _nb_moment() AS '^(' || _nb_day() || ')?(?:(?:^|[ T])([01]?\d|2[0-3]):([0-5]\d)'
  || '(?::([0-5]\d(?:\.\d+)?))?(?: ?([AaPp])[Mm])?(?: ?(?:Z|UTC|([-+])(\d\d)(?::?(\d\d))?))?)?$';

-- A pattern for the end of a time that has a time zone.
CREATE OR REPLACE TEMP MACRO _nb_zone() AS ':.*(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$';

-- A pattern for a duration: 31:05, 31:05:00, 1 day 07:05:00, or as Python and pandas write those.
CREATE OR REPLACE TEMP MACRO _nb_elapsed() AS '(?:-?\d+ days?,? )?[-+]?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?';

-- A duration in days, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_days(text) AS CASE WHEN regexp_full_match(text, _nb_elapsed())
  THEN epoch(try_cast(translate(text, ',+', '') AS INTERVAL)) / 86400 END;

-- Midnight of a day, or NULL. `day_first` settles only numbers between slashes or dashes.
CREATE OR REPLACE TEMP MACRO _nb_midnight(day, day_first) AS list_transform(
  [regexp_replace(regexp_replace(day, '[-/., ]+', ' ', 'g'), '([A-Za-z]{3})[A-Za-z]+', '\1')],
  lambda _nb_parts: CASE
    WHEN day = '' THEN TIMESTAMP '1970-01-01'
    WHEN regexp_matches(day, '^\d{4}') THEN try_strptime(_nb_parts, '%Y %m %d')
    WHEN regexp_matches(day, '[A-Za-z]') THEN try_strptime(_nb_parts, ['%d %b %y', '%d %b %Y', '%b %d %Y'])
    WHEN day_first OR contains(day, '.') THEN try_strptime(_nb_parts, ['%d %m %y', '%d %m %Y'])
    ELSE try_strptime(_nb_parts, ['%m %d %y', '%m %d %Y'])
  END)[1];

-- A text as a TIMESTAMP, or NULL. A day alone is its midnight, a time alone is on 1 January 1970,
-- and a time with an offset is taken in UTC.
CREATE OR REPLACE TEMP MACRO _nb_timestamp(text, day_first) AS list_transform(
  [regexp_extract(text, _nb_moment(), ['day', 'hour', 'minute', 'second', 'half', 'sign', 'hours', 'minutes'])],
  lambda _nb_at: CASE
    WHEN _nb_at['hour'] <> '' THEN _nb_midnight(_nb_at['day'], day_first) + to_seconds(
      3600 * if(_nb_at['half'] = '', _nb_at['hour']::INTEGER,
        _nb_at['hour']::INTEGER % 12 + if(lower(_nb_at['half']) = 'p', 12, 0))
      + 60 * _nb_at['minute']::INTEGER + ('0' || _nb_at['second'])::DOUBLE
      - (_nb_at['sign'] || '60')::INTEGER * (60 * ('0' || _nb_at['hours'])::INTEGER + ('0' || _nb_at['minutes'])::INTEGER))
    WHEN _nb_at['day'] <> '' THEN _nb_midnight(_nb_at['day'], day_first)
  END)[1];

-- A TIMESTAMP's 'month' (1 to 12), 'weekday' (Monday is 1) or 'hour' (0 to 23).
CREATE OR REPLACE TEMP MACRO _nb_date_part(moment, part) AS
  CASE part WHEN 'month' THEN month(moment) WHEN 'weekday' THEN isodow(moment) WHEN 'hour' THEN hour(moment) END;
