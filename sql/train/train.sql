-- Training: from a table of rows to a model of raw counts and moments.
--   group_by.sql     the lecture's count table, and its mean and variance
--   tally.sql        those two over every column, in one pass (accelerator.sql does it sooner)
--   roles.sql        which columns are evidence, judged by the tally
--   statistics.sql   the model's rows, from the tally and the roles

-- One row, `identifiers`: the open columns that the first rows show to be such. Mistakes that show in
-- the names or in those rows stop the query here, before the long pass starts.
CREATE OR REPLACE TEMP MACRO _nb_check_first_rows(rows, columns, given) AS TABLE
SELECT if(l.classes > 2000, error(_nb_too_many_classes(g.options)), list_intersect(l.identifiers, c.open)) AS identifiers
FROM query_table(given) g, _nb_first_look(rows) l, _nb_open_columns(columns) c;

-- nb_train, with all its `options` as JSON.
CREATE OR REPLACE TEMP MACRO _nb_train(source, target, weight, options) AS TABLE
WITH
_nb_training_source AS NOT MATERIALIZED (FROM query(_nb_from(source))),
_nb_given AS MATERIALIZED (FROM _nb_sound_options(options)),
_nb_columns AS MATERIALIZED (FROM _nb_given_roles('_nb_training_source', '_nb_given')),
_nb_classed AS NOT MATERIALIZED (FROM _nb_training_rows('_nb_training_source', target, weight)),
_nb_look AS MATERIALIZED (FROM _nb_check_first_rows('_nb_classed', '_nb_columns', '_nb_given')),
_nb_kept AS NOT MATERIALIZED (FROM _nb_without_identifiers('_nb_classed', '_nb_look')),
_nb_passed AS (FROM _nb_tally('_nb_kept', _nb_known_columns(source), options)),
_nb_tallied AS MATERIALIZED (FROM _nb_tidy_tally('_nb_passed')),
_nb_profiled AS MATERIALIZED (FROM _nb_profile('_nb_tallied')),
_nb_kinds AS MATERIALIZED (FROM _nb_roles('_nb_columns', '_nb_profiled', (SELECT l.identifiers FROM _nb_look l))),
_nb_noted AS (
  FROM _nb_noted_formats(source) r ANTI JOIN _nb_kinds k ON k.name = r.feature AND k.kind = 'ignored'
)
FROM _nb_model_of('_nb_tallied', '_nb_columns', '_nb_kinds', '_nb_given', _nb_possible_parts(options));

-- A model: raw counts and moments per class, each column's role, and the settings.
CREATE OR REPLACE TEMP MACRO nb_train(
  source, target,
  features := NULL, "exclude" := NULL, categorical := NULL, "numeric" := NULL, "text" := NULL, poisson := NULL,
  binned := NULL, edges := NULL, dates := NULL, pairs := NULL, weight := NULL, alpha := 1,
  case_sensitive := false, text_model := 'multinomial', ngrams := 1, vocabulary := NULL, min_count := 1,
  smoothing := 'laplace', letters := 0, group_by := NULL
) AS TABLE
FROM _nb_train(source, target, weight, to_json({
  'target': target, 'features': features, 'exclude': "exclude", 'categorical': categorical, 'numeric': "numeric",
  'text': "text", 'binned': binned, 'edges': edges, 'dates': dates, 'pairs': pairs, 'weight': weight, 'alpha': alpha,
  'case_sensitive': case_sensitive, 'text_model': text_model, 'ngrams': ngrams, 'vocabulary': vocabulary,
  'min_count': min_count, 'poisson': poisson, 'smoothing': smoothing, 'letters': letters, 'group_by': group_by}));
