play:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: play.duckdb
      threads: 4
      plugins:
        - module: nbsql.integrations.dbt
