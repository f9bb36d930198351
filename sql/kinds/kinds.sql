-- The kinds of feature. nbsql/model/kinds.py has the same list for Python, and a test holds the two together.

-- Each kind, with the option of nb_train that names it, what its column is read as, and the
-- statistic that training keeps for it. A pair reads its columns as they read themselves.
CREATE OR REPLACE TEMP MACRO _nb_kind_list() AS [
  {name: 'categorical', option: 'categorical', read_as: 'label', statistic: 'counts'},
  {name: 'numeric', option: 'numeric', read_as: 'number', statistic: 'moments'},
  {name: 'poisson', option: 'poisson', read_as: 'number', statistic: 'moments'},
  {name: 'binned', option: 'binned', read_as: 'number', statistic: 'bins'},
  {name: 'text', option: 'text', read_as: 'text', statistic: 'words'},
  {name: 'date', option: 'dates', read_as: 'date', statistic: 'counts'},
  {name: 'pair', option: 'pairs', read_as: NULL, statistic: 'joint'}
];

-- The entry of that list with this name. NULL for any other role, such as 'ignored'.
CREATE OR REPLACE TEMP MACRO _nb_kind(name) AS
  list_filter(_nb_kind_list(), lambda _nb_entry: _nb_entry['name'] = name)[1];
