-- DuckDB 1 would accept the macros, and then fail obscurely when they are called.
SET VARIABLE _nb_version = CASE WHEN regexp_matches(version(), '^v[01]\.')
  THEN error('nbsql needs DuckDB 2 or later, and this is ' || version() || '. Upgrade the client.') END;
RESET VARIABLE _nb_version;
