-- Models whose probabilities are given, as in a textbook's problem, instead of counted.

-- The refusal of something that a given model cannot do. NULL for NULL.
CREATE OR REPLACE TEMP MACRO _nb_needs_counts(what) AS
  what || ' needs counts, and a model of given probabilities has none. Change the figures that it is given, or train on rows.';

-- A figure as a textbook prints it: 0.25, 25% or 1/4. NULL for anything else.
CREATE OR REPLACE TEMP MACRO _nb_figure(text) AS CASE len(string_split(text, '/'))
  WHEN 1 THEN _nb_marked_amount(text, NULL)
  WHEN 2 THEN list_reduce([_nb_amount(trim(_nb_part), '.') FOR _nb_part IN string_split(text, '/')],
    lambda _nb_over, _nb_under: _nb_over / nullif(_nb_under, 0))
END;

-- What a row of a problem holds, for a message.
CREATE OR REPLACE TEMP MACRO _nb_given_form() AS 'a feature, a class, and either a value with its probability, or a mean '
  || 'with its variance or its stddev, in columns of those names.';

-- `line, feature, class, label, value, key, probability, mean, variance, fault` for each row of a
-- problem, with `class_position` and `value_position` in an ENUM. A probability with no value is that of `true`.
-- The column of classes may be named after the target.
CREATE OR REPLACE TEMP MACRO _nb_given_lines(source, target) AS TABLE
WITH
_nb_cells AS (
  SELECT row_number() OVER () AS line, r.feature, r.value,
    coalesce(*COLUMNS(lambda _nb_name: _nb_name = 'class' OR (lower(_nb_name) = lower(target::VARCHAR)
      AND _nb_name NOT IN ('feature', 'value', 'probability', 'mean', 'variance', 'stddev')))) AS class,
    list_transform([r.probability::VARCHAR, r.mean::VARCHAR, r.variance::VARCHAR, r.stddev::VARCHAR],
      lambda _nb_cell: nullif(trim(_nb_cell), '')) AS written
  FROM (
    SELECT NULL AS feature, NULL AS class, NULL AS value, NULL AS probability, NULL AS mean, NULL AS variance,
      NULL AS stddev WHERE false
    UNION ALL BY NAME FROM query_table(source)) r
),
_nb_read AS (
  SELECT c.line, first(_nb_spelling(c.feature)) OVER (PARTITION BY _nb_key(c.feature, false) ORDER BY c.line ASC) AS feature,
    first(c.class) OVER (PARTITION BY _nb_key(c.class, false) ORDER BY c.line ASC) AS class,
    if(c.written[1] IS NULL, NULL, coalesce(nullif(_nb_spelling(c.value), ''), 'true')) AS value,
    if(typeof(c.class) LIKE 'ENUM%', dense_rank() OVER (ORDER BY c.class ASC), NULL) AS class_position,
    if(typeof(c.value) LIKE 'ENUM%', dense_rank() OVER (ORDER BY c.value ASC), NULL) AS value_position,
    c.written, [_nb_figure(_nb_cell) FOR _nb_cell IN c.written] AS figures
  FROM _nb_cells c WHERE NOT (_nb_is_missing(c.feature) AND _nb_is_missing(c.class) AND list_count(c.written) = 0)
)
SELECT r.* EXCLUDE (written, figures), _nb_exact(r.class) AS label, _nb_key(r.value, false) AS key,
  r.figures[1] AS probability, r.figures[2] AS mean, coalesce(r.figures[3], pow(r.figures[4], 2)) AS variance, CASE
    WHEN _nb_is_missing(r.feature) OR _nb_is_missing(r.class) OR [_nb_cell IS NOT NULL FOR _nb_cell IN r.written]
      NOT IN ([true, false, false, false], [false, true, true, false], [false, true, false, true])
      THEN format('Row {} needs {}', r.line, _nb_given_form())
    WHEN list_count(r.figures) < list_count(r.written) THEN format(
      'Row {} has ''{}'', which is not a figure such as 0.25, 25% or 1/4. If a spreadsheet made a date of a fraction, type =1/4.',
      r.line, list_filter(r.written, lambda _nb_cell, _nb_at: _nb_cell IS NOT NULL AND r.figures[_nb_at] IS NULL)[1])
    WHEN r.figures[1] NOT BETWEEN 0 AND 1 THEN format(
      'The probability of ''{}'' in row {} is {}, but must be from 0 to 1.', r.feature, r.line, r.written[1])
    WHEN abs(r.figures[2]) >= 1e100 OR coalesce(r.figures[3], r.figures[4]) NOT BETWEEN 1e-100 AND 1e100 THEN format(
      '''{}'' in row {} needs a variance or stddev above 0, and figures below 1e100.', r.feature, r.line)
    WHEN _nb_is_missing(r.value) AND r.value IS NOT NULL THEN format(
      'The value ''{}'' in row {} marks a missing cell. Give it another name.', r.value, r.line)
  END AS fault
FROM _nb_read r;

-- `feature, class, label, key, probability, value`: the other value of each true/false or positive/negative
-- feature, with the rest of the probability, for the classes that give only one.
CREATE OR REPLACE TEMP MACRO _nb_other_values(lines) AS TABLE
SELECT l.feature, l.class, l.label, t.other AS key, 1 - l.probability AS probability,
  if(l.value = l.key, t.other, upper(t.other[1]) || t.other[2:]) AS value
FROM query_table(lines) l
JOIN (
  SELECT unnest(w.yes || w.no) AS key, unnest(w.no || w.yes) AS other
  FROM (SELECT _nb_truths(true) || ['+', 'positive'] AS yes, _nb_truths(false) || ['-', 'negative'] AS no) w
) t ON t.key = l.key
WHERE NOT EXISTS (
  FROM query_table(lines) o WHERE o.feature = l.feature AND o.key <> t.key AND (o.key <> t.other OR o.label = l.label));

-- A model from a table of `feature, class` and either `value, probability` or `mean` with `variance`
-- or `stddev`. Nothing is smoothed. With no priors, the classes are equally likely.
CREATE OR REPLACE TEMP MACRO nb_given(source, priors := NULL, target := 'class') AS TABLE
WITH
_nb_problem AS (FROM query(_nb_from(source))),
_nb_lines AS (FROM _nb_given_lines('_nb_problem', target)),
_nb_figures AS (FROM _nb_lines UNION ALL BY NAME FROM _nb_other_values('_nb_lines')),
_nb_class_list AS (
  SELECT any_value(l.class) AS class, l.label, _nb_key(l.label, false) AS key, min(l.class_position) AS position,
    min(l.line) AS class_index
  FROM _nb_lines l GROUP BY l.label
),
_nb_new_priors AS (
  SELECT p.name, k.index AS class_index, p.n
  FROM _nb_named_numbers(priors) p LEFT JOIN _nb_class_matches('_nb_class_list') k ON k.key = _nb_key(p.name, false)
),
_nb_feature_list AS (
  SELECT l.feature, min(l.line) AS position, if(count(l.value) > 0, 'categorical', 'numeric') AS value,
    count(l.value) > 0 AND count(l.mean) > 0 AS mixed
  FROM _nb_lines l GROUP BY l.feature
),
_nb_mistakes AS (
  SELECT 0 AS step, l.line, l.fault FROM _nb_lines l
  UNION ALL
  SELECT 1, 0, CASE
    WHEN count(*) = 0 THEN 'The table gives no figures. A row needs ' || _nb_given_form()
    WHEN count(*) NOT BETWEEN 2 AND 1000 THEN format('A problem needs from 2 to 1,000 classes, and this one has {}.', count(*))
    WHEN coalesce(target::VARCHAR, '') = '' THEN 'target must be a name for the class.' END
  FROM _nb_class_list
  UNION ALL
  SELECT 2, f.position, CASE
    WHEN f.mixed THEN format('''{}'' has both probabilities and means. Give it one or the other.', f.feature)
    WHEN lower(f.feature) = lower(target) THEN format('''{}'' is both a feature and the target. Give the target another name.', f.feature) END
  FROM _nb_feature_list f
  UNION ALL
  SELECT 3, min(l.line), format('''{}''{} is given twice for the class ''{}''.', l.feature,
    coalesce(' = ''' || min(l.value) || '''', ''), l.label)
  FROM _nb_lines l GROUP BY l.feature, l.key, l.label HAVING count(*) > 1
  UNION ALL
  SELECT 4, v.line, format('''{}''{} leaves out the class ''{}''. Give a figure for every class, even a probability of 0.',
    v.feature, coalesce(' = ''' || v.value || '''', ''), c.label)
  FROM (SELECT l.feature, l.key, min(l.value) AS value, min(l.line) AS line FROM _nb_lines l GROUP BY ALL) v
  CROSS JOIN _nb_class_list c ANTI JOIN _nb_figures g ON g.feature = v.feature AND g.key = v.key AND g.label = c.label
  UNION ALL
  SELECT 5, min(l.line), format('The probabilities of ''{}'' for the class ''{}'' sum to {:g}, which is more than 1.',
    l.feature, l.label, sum(l.probability))
  FROM _nb_lines l GROUP BY l.feature, l.label HAVING sum(l.probability) > 1 + 1e-6
  UNION ALL
  SELECT 6, 0, format('The priors name the class ''{}'', which the table leaves out.', p.name)
  FROM _nb_new_priors p WHERE p.class_index IS NULL
  UNION ALL
  SELECT 7, 0, p.fault FROM _nb_priors_fault(priors, '_nb_new_priors', '_nb_class_list') p
),
_nb_shortfalls AS (
  SELECT s.feature, arg_min(format('; the probabilities for ''{}'' sum to {:.4g}, and any other value is skipped',
    s.label, s.total), (s.total, s.label)) AS note
  FROM (SELECT g.feature, g.label, sum(g.probability) AS total FROM _nb_figures g GROUP BY ALL) s
  WHERE s.total < 1 - 1e-6 GROUP BY s.feature
),
_nb_faults AS (SELECT arg_min(s.fault, (s.step, s.line, s.fault)) AS fault FROM _nb_mistakes s),
_nb_chosen AS (
  SELECT target::VARCHAR AS "target", NULL AS weight, 0e0 AS alpha, false AS case_sensitive, 'multinomial' AS text_model,
    1 AS ngrams, 1e0 AS min_count, 0e0 AS min_confidence
),
_nb_body AS (
  FROM _nb_setting_rows('_nb_chosen')
  UNION ALL BY NAME
  SELECT 'feature' AS section, f.feature, f.value, f.position, concat('given', s.note) AS detail
  FROM _nb_feature_list f LEFT JOIN _nb_shortfalls s ON s.feature = f.feature
  UNION ALL BY NAME SELECT 'class' AS section, c.class, 0 AS n, c.position FROM _nb_class_list c
  UNION ALL BY NAME
  SELECT 'prior' AS section, c.class, coalesce(p.n, 1 / count(*) OVER ()) AS n
  FROM _nb_class_list c LEFT JOIN _nb_new_priors p ON p.class_index = c.class_index
  UNION ALL BY NAME
  SELECT 'given' AS section, g.feature, first(g.value) OVER (PARTITION BY g.feature, g.key ORDER BY (g.line, g.value) ASC) AS value,
    g.class, g.probability AS n, g.mean, g.variance AS squares, g.value_position AS position
  FROM _nb_figures g
)
FROM _nb_finish_model('_nb_body', '_nb_faults');
