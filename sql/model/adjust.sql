-- New settings for a trained model.

-- A model's rows with the given settings in place of the stored ones. NULL keeps a setting; an
-- empty MAP of priors goes back to the class shares, and an empty list of costs to equal costs.
CREATE OR REPLACE TEMP MACRO nb_adjust(
  model, alpha := NULL, priors := NULL, costs := NULL, min_confidence := NULL, min_count := NULL
) AS TABLE
WITH
_nb_stored AS (FROM query(_nb_from(model))),
_nb_model AS (FROM _nb_checked('_nb_stored', model)),
_nb_class_list AS (FROM _nb_classes('_nb_model')),
_nb_labels AS (
  SELECT k.key, c.class FROM _nb_class_matches('_nb_class_list') k JOIN _nb_class_list c ON c.class_index = k.index
),
_nb_new_priors AS (
  SELECT p.label, l.class, try_cast(p.prior AS DOUBLE) AS n
  FROM (SELECT unnest(map_keys(priors::MAP(VARCHAR, VARCHAR))) AS label,
          unnest(map_values(priors::MAP(VARCHAR, VARCHAR))) AS prior) p
  CROSS JOIN _nb_settings('_nb_model') s
  LEFT JOIN _nb_labels l ON l.key = _nb_key(p.label, s.case_sensitive)
),
-- Through JSON, since a cast to a struct would drop a misspelt field in silence.
_nb_new_costs AS (
  SELECT c.*, actual.class, predicted.class::VARCHAR AS value
  FROM (
    SELECT e.entry ->> 'actual' AS actual, e.entry ->> 'predicted' AS predicted,
      try_cast(e.entry ->> 'cost' AS DOUBLE) AS n
    FROM unnest(to_json(costs)::JSON[]) e(entry)) c
  CROSS JOIN _nb_settings('_nb_model') s
  LEFT JOIN _nb_labels actual ON actual.key = _nb_key(c.actual, s.case_sensitive)
  LEFT JOIN _nb_labels predicted ON predicted.key = _nb_key(c.predicted, s.case_sensitive)
),
_nb_strangers AS (
  SELECT p.label FROM _nb_new_priors p WHERE p.class IS NULL
  UNION SELECT c.actual FROM _nb_new_costs c WHERE c.class IS NULL AND c.actual IS NOT NULL
  UNION SELECT c.predicted FROM _nb_new_costs c WHERE c.value IS NULL AND c.predicted IS NOT NULL
),
_nb_faults AS (
  SELECT if(alpha IS NULL, NULL, _nb_alpha_fault(alpha)) AS fault
  UNION ALL SELECT 'min_confidence must be from 0 to 1.' WHERE NOT min_confidence BETWEEN 0 AND 1
  UNION ALL SELECT 'min_count must be a number, 0 or more.' WHERE NOT min_count BETWEEN 0 AND 1e100
  UNION ALL
  SELECT 'There is no class ' || _nb_listed(list(s.label ORDER BY s.label)) || '. The classes are '
    || (SELECT _nb_listed(list(c.class ORDER BY c.class_index)) FROM _nb_class_list c) || '.'
  FROM _nb_strangers s
  UNION ALL
  SELECT 'The priors must name every class, and leave out ' || _nb_listed(list(c.class ORDER BY c.class_index)) || '.'
  FROM _nb_class_list c ANTI JOIN _nb_new_priors p ON p.class = c.class
  WHERE EXISTS (FROM _nb_new_priors)
  UNION ALL
  SELECT CASE
    WHEN bool_or(NOT coalesce(p.n BETWEEN 0 AND 1, false)) THEN 'Each prior must be from 0 to 1, and they must sum to 1.'
    WHEN count(p.class) > count(DISTINCT p.class) THEN 'The priors name a class twice.'
    WHEN abs(sum(p.n) - 1) > 1e-6 THEN format('The priors must sum to 1, not {:g}.', sum(p.n)) END
  FROM _nb_new_priors p
  UNION ALL
  SELECT CASE
    WHEN bool_or(c.actual || c.predicted IS NULL OR NOT coalesce(c.n BETWEEN 0 AND 1e100, false))
      THEN 'Each of the costs needs the fields actual, predicted and cost, with a cost of 0 or more.'
    WHEN count(*) > count(DISTINCT (coalesce(c.class::VARCHAR, c.actual), coalesce(c.value, c.predicted)))
      THEN 'The costs name a pair of classes twice.' END
  FROM _nb_new_costs c
),
_nb_changed AS (
  SELECT m.* REPLACE (if(m.section <> 'setting', m.detail, coalesce(CASE m.value
    WHEN 'alpha' THEN try_cast(alpha AS DOUBLE) WHEN 'min_confidence' THEN min_confidence::DOUBLE
    WHEN 'min_count' THEN min_count::DOUBLE END::VARCHAR, m.detail)) AS detail)
  FROM _nb_model m
  WHERE m.section <> 'format' AND (m.section <> 'prior' OR priors IS NULL) AND (m.section <> 'cost' OR costs IS NULL)
  UNION ALL BY NAME SELECT 'prior' AS section, p.class, p.n FROM _nb_new_priors p
  UNION ALL BY NAME SELECT 'cost' AS section, c.class, c.value, c.n FROM _nb_new_costs c
)
FROM _nb_seal('_nb_changed', '_nb_faults');

-- A model with `reading` rows, from a MAP of column to how its cells in a file were understood.
CREATE OR REPLACE TEMP MACRO _nb_with_readings(model, readings) AS TABLE
WITH
_nb_faults AS (SELECT NULL::VARCHAR AS fault),
_nb_changed AS (
  FROM query_table(model) m WHERE m.section NOT IN ('format', 'reading')
  UNION ALL BY NAME
  SELECT 'reading' AS section, unnest(map_keys(readings::MAP(VARCHAR, VARCHAR))) AS feature,
    unnest(map_values(readings::MAP(VARCHAR, VARCHAR))) AS detail
)
FROM _nb_seal('_nb_changed', '_nb_faults');
