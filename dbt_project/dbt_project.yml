name: breakeven
version: "1.0"
profile: breakeven

query-comment: null

flags:
  send_anonymous_usage_stats: false

models:
  breakeven:
    # dbt resets a Python model to `table`, so each of those names this materialization itself.
    +materialized: breakeven_table
    # All models share one schema, which also holds the functions and the landed views that they use.
    +schema: breakeven
    staging:
      # The command drops the models with the tag `transient` before it publishes the warehouse,
      # because they read the landed text or hold what another model repeats.
      files:
        +materialized: breakeven_view
        +tags: transient
    marts:
      +persist_docs: {relation: true, columns: true}
