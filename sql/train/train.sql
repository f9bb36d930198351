-- Training: from a table of rows to a model of raw counts and moments.
--   group_by.sql     the lecture's count table, and its mean and variance
--   tally.sql        those two over every column, in one pass (accelerator.sql does it sooner)
--   roles.sql        which columns are evidence, judged by the tally
--   statistics.sql   the model's rows, from the tally and the roles

-- One row, `options, settings`, from a table whose one row has the options as JSON. Stops on a fault in them.
CREATE OR REPLACE TEMP MACRO _nb_sound_options(chosen) AS TABLE
SELECT coalesce(error(_nb_options_fault(c.options, c.settings))::JSON, c.options) AS options, c.settings
FROM (SELECT c.options, _nb_chosen_settings(c.options) AS settings FROM query_table(chosen) c) c;

-- One row, `identifiers`: the open columns that the first rows show to be such. Mistakes that show in
-- the names or in those rows stop the query here, before the long pass starts.
CREATE OR REPLACE TEMP MACRO _nb_go_ahead(rows, columns, given) AS TABLE
SELECT if(l.classes > 2000, error(_nb_too_many_classes(g.options)), list_intersect(l.identifiers, c.open)) AS identifiers
FROM query_table(given) g, _nb_first_look(rows) l, _nb_open_columns(columns) c;

-- The model of the table `source`, with the options in the table `chosen`. The other arguments are
-- constants, which say what to plan: see _nb_tally and _nb_model_of.
CREATE OR REPLACE TEMP MACRO _nb_train(source, target, weight, chosen, columns, options, others, parts) AS TABLE
WITH
_nb_given AS MATERIALIZED (FROM _nb_sound_options(chosen)),
_nb_columns AS MATERIALIZED (FROM _nb_given_roles(source, '_nb_given')),
_nb_classed AS NOT MATERIALIZED (FROM _nb_training_rows(source, target, weight)),
_nb_look AS MATERIALIZED (FROM _nb_go_ahead('_nb_classed', '_nb_columns', '_nb_given')),
_nb_kept AS NOT MATERIALIZED (FROM _nb_without_identifiers('_nb_classed', '_nb_look')),
_nb_passed AS (
  FROM _nb_tally('_nb_kept', columns, options, others)
  UNION ALL BY NAME
  -- Pairs that are not constants are beyond the accelerator.
  FROM query(if(others IS NULL, 'SELECT NULL AS name WHERE false',
    'WITH _nb_pairs AS (FROM _nb_given_pairs(''_nb_given'')) FROM _nb_tally_pairs(''_nb_kept'', ''_nb_pairs'')'))
),
_nb_tallied AS MATERIALIZED (FROM _nb_tidy_tally('_nb_passed')),
_nb_profiled AS MATERIALIZED (FROM _nb_profile('_nb_tallied')),
_nb_kinds AS MATERIALIZED (FROM _nb_roles('_nb_columns', '_nb_profiled', (SELECT l.identifiers FROM _nb_look l)))
FROM _nb_model_of('_nb_tallied', '_nb_columns', '_nb_kinds', '_nb_given', parts);

-- The same, where the `options` are constant JSON. `parts` lists those that the rows alone may call for.
CREATE OR REPLACE TEMP MACRO _nb_train_as(source, target, weight, options, columns, parts) AS TABLE
WITH
_nb_training_source AS NOT MATERIALIZED (FROM query(_nb_from(source))),
_nb_chosen AS (SELECT options::JSON AS options)
FROM _nb_train('_nb_training_source', target, weight, '_nb_chosen', columns, options, NULL, list_transform([options::JSON],
  lambda _nb_options: parts || [_nb_part[2] FOR _nb_part IN [['binned', 'bins'], ['edges', 'bins'], ['dates', 'dates'], ['pairs', 'pairs']]
    IF (_nb_options ->> _nb_part[1]) NOT IN ('[]', '{}')])[1]);

-- The same, where the options are data: the JSON in the column `options` of the one-row table `chosen`.
-- Any column may then turn out to need its counts.
CREATE OR REPLACE TEMP MACRO _nb_train_from(source, target, weight, chosen) AS TABLE
WITH _nb_training_source AS NOT MATERIALIZED (FROM query(_nb_from(source)))
FROM _nb_train('_nb_training_source', target, weight, chosen, _nb_known_columns(source),
  to_json({'target': target, 'weight': weight}), 'categorical', ['words', 'dates', 'pairs', 'enums']);

-- A model: raw counts and moments per class, each column's role, and the settings.
CREATE OR REPLACE TEMP MACRO nb_train(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := 1,
  case_sensitive := false, text_model := 'multinomial', ngrams := 1, vocabulary := NULL, min_count := 1
) AS TABLE
FROM _nb_train_as(source, target, weight, to_json({
  'target': target, 'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric",
  'text': "text", 'binned': binned, 'edges': edges, 'dates': dates, 'pairs': pairs, 'weight': weight, 'alpha': alpha,
  'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
  'min_count': min_count}), _nb_known_columns(source), ['words', 'enums']);
