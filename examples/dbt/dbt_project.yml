name: play
profile: play

flags:
  send_anonymous_usage_stats: false

models:
  play:
    # Any client can read a table. A view would need the nbsql functions each time it is read.
    +materialized: table
