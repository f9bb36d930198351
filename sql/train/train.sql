-- Training: from a table of rows to a model of raw counts and moments.
--   options.sql    checks the options, and gives each column the role that they name
--   group_by.sql   the lecture's count table, and its mean and variance, for any table
--   counting.sql   writes a quicker query for the same statistics, for a table whose columns are known
--   roles.sql      decides from those statistics which columns are evidence
--   model.sql      turns the statistics into the model's rows, with words.sql, bins.sql and pairs.sql

-- A model: raw counts and moments per class, each column's role, and the settings.
CREATE OR REPLACE TEMP MACRO nb_train(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL, poisson := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := 1,
  case_sensitive := false, text_model := 'multinomial', ngrams := 1, vocabulary := NULL, min_count := 1,
  smoothing := 'laplace', letters := 0, group_by := NULL
) AS TABLE
FROM _nb_train(source, to_json({
  'target': target, 'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric",
  'text': "text", 'binned': binned, 'edges': edges, 'dates': dates, 'pairs': pairs, 'weight': weight, 'alpha': alpha,
  'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
  'min_count': min_count, 'poisson': poisson, 'smoothing': smoothing, 'letters': letters, 'group_by': group_by}));

-- nb_train with its `options` as JSON. They are checked just once, here, and the steps get them as a literal.
-- DuckDB then plans only what these options need.
CREATE OR REPLACE TEMP MACRO _nb_train(source, options) AS TABLE
FROM query(list_transform([_nb_checked_options(options)], lambda _nb_options: format(
  'FROM _nb_training_steps({}, {}, {}, {}, {})',
  _nb_literal(source), _nb_literal(_nb_options ->> 'target'), coalesce(_nb_literal(_nb_options ->> 'weight'), 'NULL'),
  _nb_literal(_nb_options::VARCHAR), _nb_is_short_table(source)))[1]);

-- The steps of training. nbsql/training/train.py takes the same ones, a query at a time. A short table is counted
-- by the plain queries of group_by.sql, since planning anything quicker would take longer than they do.
CREATE OR REPLACE TEMP MACRO _nb_training_steps(source, target, weight, options, is_short) AS TABLE
WITH
_nb_training_source AS NOT MATERIALIZED (FROM query(_nb_from(source))),
-- The formats that nbsql.read stored for this source, if any.
_nb_read_formats AS MATERIALIZED (FROM _nb_formats_from_read(source)),
_nb_columns AS MATERIALIZED (FROM _nb_named_roles('_nb_training_source', options)),
-- Count.
_nb_classed AS NOT MATERIALIZED (FROM _nb_training_rows('_nb_training_source', target, weight)),
_nb_first_rows AS (FROM query(if(is_short, 'SELECT []::VARCHAR[] AS identifiers',
  format('FROM _nb_check_first_rows(''_nb_classed'', {})', _nb_literal(options))))),
_nb_counted AS (FROM query(format(if(is_short, 'FROM _nb_count_any_table(''_nb_classed'', {1})', 'FROM _nb_count_source({0}, {1})'),
  _nb_literal(source), _nb_literal(options)))),
_nb_statistics AS MATERIALIZED (FROM _nb_tidy_statistics('_nb_counted')),
-- Choose the roles.
_nb_profiled AS MATERIALIZED (FROM _nb_profile('_nb_statistics')),
_nb_context AS (SELECT f.identifiers, (SELECT list(r.feature) FROM _nb_read_formats r) AS already_read FROM _nb_first_rows f),
_nb_column_roles AS MATERIALIZED (FROM _nb_roles('_nb_columns', '_nb_profiled', '_nb_context'))
-- Build the model.
FROM _nb_model_of('_nb_statistics', '_nb_columns', '_nb_column_roles', options, ['words', 'enums', 'formats', 'read_formats', 'require_features']);
