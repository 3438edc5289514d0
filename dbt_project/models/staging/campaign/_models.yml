version: 2

models:
  - name: stg_baseline_rules
    description: The user's current selection rule (`baseline`), as a query of keys for one role.

  - name: stg_campaign
    description: One row, with the campaign's file and the keys that `vars` give, as YAML.

  - name: stg_columns
    description: An input column, with its roles, its kind and any parsing problem.

  - name: stg_files
    description: An input file, with its row count, its header and notes on what was repaired.

  - name: stg_inputs
    description: >-
      Lands the campaign's files and tables as views of text, profiles their columns and infers the
      rules of the exports. Its one row has a list for each staging model that describes them.

  - name: stg_limits
    description: One row, with the budget and the maximum number of contacts.

  - name: stg_merges
    description: A merged record's `id`, with the `survivor_id` at the end of its chain.

  - name: stg_offer_prices
    description: An offer and its price, from `cost`.

  - name: stg_prices
    description: One row, with the cost, value, margin, offer prices, asks and control share.

  - name: stg_recipe
    description: One row, with the recipe as JSON, before feature screening.

  - name: stg_results
    description: >-
      A person on the list or in the control group of a reconciled run, with their forecast and
      outcome.

  - name: stg_runs
    description: A recorded run of the campaign, with its row of `runs` and its directory.

  - name: stg_settings
    description: One row, with the outcome's definition, the dates and the training options.

  - name: stg_suppression_rules
    description: A suppression rule, with its reason and a query of the keys that it suppresses.

  - name: stg_tables
    description: A row of any model or source that the campaign names with `ref` or `source`.
