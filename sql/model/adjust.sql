-- New settings for a trained model.

-- `name, n`: the entries of a MAP of figures. Any other value, such as 'equal', has none.
CREATE OR REPLACE TEMP MACRO _nb_named_numbers(given) AS TABLE
SELECT _nb_exact(e.entry.key) AS name, coalesce(try_cast(e.entry.value AS DOUBLE), _nb_figure(e.entry.value)) AS n
FROM unnest(map_entries(try_cast(given AS MAP(VARCHAR, VARCHAR)))) e(entry);

-- Whether a setting is given, and is no number from 0 to `most`.
CREATE OR REPLACE TEMP MACRO _nb_not_within(setting, most) AS
  setting IS NOT NULL AND NOT coalesce(try_cast(setting AS DOUBLE) BETWEEN 0 AND most, false);

-- One row, `fault`: what is wrong with `priors`, whose entries are the table of `class_index, n`, or NULL.
CREATE OR REPLACE TEMP MACRO _nb_priors_fault(priors, entries, classes) AS TABLE
SELECT CASE
  WHEN priors::VARCHAR <> 'equal' AND try_cast(priors AS MAP(VARCHAR, VARCHAR)) IS NULL
    THEN 'priors must be ''equal'', or name each class, as in MAP {''Yes'': 0.3, ''No'': 0.7}.'
  WHEN bool_or(NOT coalesce(p.n BETWEEN 0 AND 1, false)) THEN 'Each prior must be from 0 to 1, and they must sum to 1.'
  WHEN count(p.class_index) > count(DISTINCT p.class_index) THEN 'The priors name a class twice.'
  WHEN count(*) > 0 THEN coalesce(
    'The priors must name every class, and leave out ' || (
      SELECT _nb_listed(list(c.label ORDER BY c.class_index ASC))
      FROM query_table(classes) c ANTI JOIN query_table(entries) e ON e.class_index = c.class_index) || '.',
    if(abs(sum(p.n) - 1) > 1e-6, format('The priors must sum to 1, not {:g}.', sum(p.n)), NULL))
END AS fault
FROM query_table(entries) p;

-- A model's rows with the given settings in place of the stored ones. NULL keeps a setting. An empty
-- MAP of priors goes back to the class shares, an empty MAP of powers to 1, and an empty list of costs
-- to equal costs. Costs and a threshold both choose the class, so each takes the other's place.
CREATE OR REPLACE TEMP MACRO nb_adjust(
  model, alpha := NULL, priors := NULL, costs := NULL, min_confidence := NULL, min_count := NULL,
  powers := NULL, positive := NULL, threshold := NULL, smoothing := NULL
) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_checked('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
-- Through JSON, since a cast to a struct would drop a misspelt field in silence.
_nb_cost_entries AS (
  SELECT _nb_exact(e.entry ->> 'actual') AS actual, _nb_exact(e.entry ->> 'predicted') AS predicted,
    try_cast(e.entry ->> 'cost' AS DOUBLE) AS n
  FROM unnest(coalesce(try_cast(to_json(costs) AS JSON[]), if(costs IS NULL, [], ['{}']))) e(entry)
),
_nb_named_classes AS (
  SELECT w.name, c.class_index, c.class, c.label
  FROM (
    SELECT p.name FROM _nb_named_numbers(priors) p
    UNION SELECT unnest([c.actual, c.predicted]) FROM _nb_cost_entries c
    UNION SELECT _nb_text(positive)) w
  CROSS JOIN _nb_settings('_nb_model') s
  LEFT JOIN _nb_class_matches('_nb_class_list') k ON k.key = _nb_key(w.name, s.case_sensitive)
  LEFT JOIN _nb_class_list c ON c.class_index = k.index
  WHERE w.name IS NOT NULL
),
_nb_new_priors AS (
  SELECT c.class_index, c.class, p.n FROM _nb_named_numbers(priors) p JOIN _nb_named_classes c ON c.name = p.name
  UNION ALL
  SELECT c.class_index, c.class, 1 / count(*) OVER () FROM _nb_class_list c WHERE priors::VARCHAR = 'equal'
),
_nb_new_costs AS (
  SELECT e.*, actual.class, actual.label, predicted.label AS value
  FROM _nb_cost_entries e
  LEFT JOIN _nb_named_classes actual ON actual.name = e.actual
  LEFT JOIN _nb_named_classes predicted ON predicted.name = e.predicted
),
_nb_used AS (FROM _nb_model m WHERE m.section = 'feature' AND m.value <> 'ignored'),
_nb_new_powers AS (
  -- A pair's name may be typed with an x.
  SELECT p.name, f.feature, p.n FROM _nb_named_numbers(powers) p
  LEFT JOIN _nb_used f ON _nb_name_key(p.name) IN (
    _nb_name_key(f.feature), _nb_name_key(if(f.value = 'pair', replace(f.feature, ' × ', ' x '), NULL)))
),
_nb_new_settings AS (
  FROM (VALUES
    ('alpha', try_cast(alpha AS DOUBLE)::VARCHAR), ('min_confidence', try_cast(min_confidence AS DOUBLE)::VARCHAR),
    ('min_count', try_cast(min_count AS DOUBLE)::VARCHAR), ('threshold', try_cast(threshold AS DOUBLE)::VARCHAR),
    ('smoothing', smoothing::VARCHAR),
    -- A threshold settles its class, so that more rows cannot make the other one the rarer.
    ('positive', coalesce((SELECT c.label FROM _nb_named_classes c WHERE c.name = _nb_text(positive)),
      (SELECT c.label FROM _nb_class_list c WHERE c.positive AND threshold IS NOT NULL)))) s(value, detail)
  WHERE s.detail IS NOT NULL
),
_nb_faults AS (
  SELECT unnest([
    if(alpha IS NULL, NULL, _nb_alpha_fault(alpha)),
    if(_nb_not_within(min_count, 1e100), 'min_count must be a number, 0 or more.', NULL),
    CASE WHEN _nb_not_within(min_confidence, 1) THEN 'min_confidence must be from 0 to 1, as in 0.8 for 80%.'
      WHEN nullif(try_cast(min_confidence AS DOUBLE), 0) <= 1 / count(*) AND count(*) > 1 THEN format(
        'A min_confidence of {0:g} can never apply: the likeliest of {1} classes always has at least {2:.3g}. '
        || 'To predict one of two classes from a posterior of {0:g} up, use threshold.',
        try_cast(min_confidence AS DOUBLE), count(*), 1 / count(*)) END,
    CASE WHEN (positive IS NOT NULL OR threshold IS NOT NULL) AND count(*) <> 2 THEN format(
        'positive and threshold are for two classes, and this model has {}. Use costs instead.', count(*))
      WHEN _nb_not_within(threshold, 1) THEN 'threshold must be from 0 to 1, as in 0.3 for 30%.'
      WHEN threshold IS NOT NULL AND EXISTS (FROM _nb_cost_entries)
        THEN 'Give costs or a threshold, not both: each decides which class is predicted.' END,
    if(sum(c.n) = 0, _nb_needs_counts(CASE WHEN try_cast(alpha AS DOUBLE) > 0 THEN 'alpha'
      WHEN smoothing::VARCHAR = 'prior' THEN 'smoothing'
      WHEN try_cast(min_count AS DOUBLE) > 1 THEN 'min_count'
      WHEN priors::VARCHAR = '{}' THEN 'Taking the priors from the rows' END), NULL),
    'There is no class ' || (SELECT _nb_listed(list(w.name ORDER BY w.name ASC)) FROM _nb_named_classes w WHERE w.label IS NULL)
      || '. The classes are ' || _nb_listed(list(c.label ORDER BY c.class_index ASC)) || '.']) AS fault
  FROM _nb_class_list c
  UNION ALL
  SELECT _nb_smoothing_fault(smoothing::VARCHAR, try_cast(alpha AS DOUBLE), s.text_model) FROM _nb_settings('_nb_model') s
  UNION ALL
  FROM _nb_priors_fault(priors, '_nb_new_priors', '_nb_class_list')
  UNION ALL
  SELECT CASE
    WHEN bool_or(c.actual || c.predicted IS NULL OR NOT coalesce(c.n BETWEEN 0 AND 1e100, false))
      THEN 'Each of the costs needs the fields actual, predicted and cost, with a cost of 0 or more, as in '
        || '[{actual: ''Yes'', predicted: ''No'', cost: 5}].'
    WHEN count(*) > count(DISTINCT (coalesce(c.label, c.actual), coalesce(c.value, c.predicted)))
      THEN 'The costs name a pair of classes twice.' END
  FROM _nb_new_costs c
  UNION ALL
  SELECT CASE
    WHEN bool_or(NOT coalesce(p.n BETWEEN 0 AND 1e6, false))
      OR (powers IS NOT NULL AND try_cast(powers AS MAP(VARCHAR, VARCHAR)) IS NULL)
      THEN 'powers must give features a number from 0 to a million, as in MAP {''age'': 0.5}.'
    WHEN count(p.feature) > count(DISTINCT p.feature) THEN 'The powers name a feature twice.'
    ELSE 'The model uses no feature ' || _nb_listed(list(p.name ORDER BY p.name ASC) FILTER (p.feature IS NULL))
      || '. Its features are ' || (SELECT coalesce(_nb_listed(list(f.feature ORDER BY f.position ASC)), 'all ignored') FROM _nb_used f) || '.' END
  FROM _nb_new_powers p
),
_nb_changed AS (
  FROM _nb_model m
  WHERE CASE m.section
    WHEN 'format' THEN false
    WHEN 'prior' THEN priors IS NULL
    WHEN 'cost' THEN costs IS NULL AND threshold IS NULL
    WHEN 'power' THEN powers::VARCHAR IS DISTINCT FROM '{}' AND m.feature NOT IN (SELECT p.feature FROM _nb_new_powers p)
    WHEN 'setting' THEN m.value NOT IN (SELECT s.value FROM _nb_new_settings s) AND (m.value <> 'threshold' OR costs IS NULL)
    ELSE true END
  UNION ALL BY NAME SELECT 'setting' AS section, s.* FROM _nb_new_settings s
  UNION ALL BY NAME SELECT 'prior' AS section, p.class, p.n FROM _nb_new_priors p
  UNION ALL BY NAME SELECT 'cost' AS section, c.class, c.value, c.n FROM _nb_new_costs c
  UNION ALL BY NAME SELECT 'power' AS section, p.feature, p.n FROM _nb_new_powers p
)
FROM _nb_finish_model('_nb_changed', '_nb_faults');
