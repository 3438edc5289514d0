version: 2

models:
  - name: notes
    description: Something that the user should know about the input.
    config: {meta: {documented: true}}
    columns:
      - name: topic
        description: >-
          `file`, `log`, `contacts`, `exceptional`, `bar`, `join`, `guard`, `drift` or `meaning`.
      - name: note
        description: A sentence.
      - name: redacted_note
        description: The sentence as the report gives it, with no id or cell of one person.

  - name: features
    description: >-
      A person at a date. The features that models use follow these columns. A feature whose name is
      taken is numbered, as in `role_2`.
    config: {meta: {documented: true}}
    columns:
      - &id
        name: id
        description: The person's id, as text.
      - &role
        name: role
        description: "`history` or `audience`."
      - name: as_of_date
        description: >-
          The date of the contact. Features use only earlier data. The column is absent if the
          campaign has no as-of date.

  - name: column_profile
    description: An input column, or a feature derived from a join or the log.
    config: {meta: {documented: true}}
    columns:
      - &source
        name: source
        description: The table's name in the campaign.
      - &column_name
        name: column_name
        description: The column, or the feature made of it.
      - name: kind
        description: "`number`, `date`, `flag`, `text` or `empty`."
      - name: missing_ratio
        description: The share of history rows in which the column is missing.
      - name: is_used
        description: Whether the models use its values.
      - name: reason
        description: Why it is used or left out.
      - &feature_name
        name: feature_name
        description: The feature's name in `features`.
      - name: distinct_values
        description: The number of distinct values.
      - name: missing_value_ratio
        description: >-
          Present rows / (distinct values x (features - 1)), a measure of how well it can be
          imputed.
      - name: imputation_tier
        description: The imputer that `impute` assigns to it.
      - name: drift
        description: The population stability index against the history, or against a year earlier.

  - name: column_selection
    description: A feature under `select`, in the final fit.
    config: {meta: {documented: true}}
    columns:
      - *column_name
      - name: score
        description: The selector's statistic or, under `tree_votes`, the column's votes.
      - name: is_selected
        description: Whether the feature is kept.
      - name: method
        description: The selector.
      - name: rank
        description: The rank, from 1.

  - name: binary_features
    description: >-
      A missing flag, category or threshold that the stumps and the selectors can use. It has 100
      rows on each side, or a twentieth of a small history.
    config: {meta: {documented: true}}
    columns:
      - name: feature_name
        description: The binary feature's name.
      - name: kind
        description: "`missing`, `level` or `threshold`."
      - name: rule_sql
        description: A predicate on `features` that selects the rows.
      - name: support
        description: The number of history rows for which it is true.

  - name: past_campaigns
    description: A campaign of the contact log, `contacts`.
    config: {meta: {documented: true}}
    columns:
      - name: campaign
        description: The campaign's code, with a date or a channel if the code does not identify it.
      - name: sent_on
        description: The date of its first contact.
      - name: contacts
        description: The number of people contacted.
      - name: responses
        description: The number of them who gave.
      - name: amount
        description: The total that they gave.
      - name: settled_on
        description: The date by which nearly all of its gifts have arrived.
      - name: status
        description: "`complete`, or the reason why models are not trained on it."

  - name: key_matches
    description: "A table that is matched by a key: a join, a log or the suppression file."
    config: {meta: {documented: true}}
    columns:
      - *source
      - name: file
        description: The table's file, as the campaign names it.
      - name: key_count
        description: The number of distinct keys that are looked up in the table.
      - name: matched_keys
        description: The number of those that the table holds.
      - name: match_rate
        description: "`matched_keys` / `key_count`."
      - name: misspelled_keys
        description: The number of keys that fail to match only because of their spelling.
      - name: our_example
        description: A key that is looked up.
      - name: their_example
        description: A key that the table holds.

  - name: transaction_summary
    description: A status of the transaction log's rows, with their totals.
    config: {meta: {documented: true}}
    columns:
      - name: status
        description: "`used`, `regular`, or why the rows are left out."
      - name: row_count
        description: The number of rows.
      - name: people
        description: The number of people.
      - name: amount
        description: The total amount.
      - name: first_date
        description: The earliest row's date.
      - name: last_date
        description: The latest row's date.
      - name: largest_gifts
        description: The five largest exceptional gifts, each with its id and day.

  - name: column_drift
    description: >-
      A used feature, with the difference between its distribution now and in the past. It is empty
      with no audience.
    columns:
      - *feature_name
      - name: drift
        description: The population stability index. Null if the feature is compared with nothing.
      - name: has_drifted
        description: Whether `drift` exceeds 0.25 by more than sampling error.
      - name: compared_with
        description: '`the history`, `a year earlier`, or `nothing:` and the reason.'

  - name: contacts
    description: >-
      A person who was contacted in a past campaign, or who may be contacted in the upcoming one.
    columns:
      - name: contact_key
        description: The row's number, from 1, with the history first.
      - *role
      - *id
      - name: campaign
        description: The past campaign's name, where there are several.
      - name: campaigns_ago
        description: >-
          The number of later past campaigns: 0 for the latest, and for the upcoming one.
      - name: is_latest
        description: Whether the contact is in the latest past campaign.
      - name: as_of_date
        description: The date of the contact. Features use only earlier data.
      - name: settled_on
        description: The day from which its outcome is known.
      - name: source_row
        description: The row of its file, if it has one.
      - name: offer
        description: What was sent, if `contacts` says.
      - name: arm
        description: The arm of a test that the row is about. Null without `treatment` or holdouts.
      - name: is_control_arm
        description: Whether the person was in the control group.
      - name: cluster_index
        description: In a test, a number that the rows of one household or person share. It can be null.
      - name: cost
        description: The contact's cost, if that is a column.
      - name: later_each
        description: The stated later value of a response.
      - name: response_value
        description: The value of a response, if that is a column.
      - name: response_bits
        description: A bit for each response.
      - name: actual_amount
        description: What the person gave, where the outcome is an amount.
      - name: weight
        description: The number of people in the population that the row represents.

  - name: input_files
    description: >-
      An input file of the campaign, with its row count, its header and notes on what was repaired.

  - name: propensity_contacts
    description: >-
      A person who had given before an as-of date, with a label for each propensity over the
      following horizon. A label is null if it does not apply to them. At the present date, a label
      says only whether it applies.
    columns:
      - name: contact_key
        description: The row of `propensity_contacts`, in order of date and id.
      - *id
      - name: as_of_date
        description: The horizon's first day.
      - name: horizons_ago
        description: 0 for the present, 1 for the test, and more for training.
      - name: silent_days
        description: Days since the last gift or regular payment.
      - name: lapse
        description: Gave in the year before, and gave nothing.
      - name: second_gift
        description: Had given on one day only, and gave again.
      - name: upgrade
        description: Made a one-off gift at least a quarter above their largest of the year before.
      - name: regular
        description: Made only one-off gifts in the year before, and made a regular payment.
      - name: major
        description: Made a one-off gift of `major_amount` or more.

  - name: propensity_terms
    description: One row, with the dates and the amount that define the propensity labels.
    columns:
      - name: as_of_date
        description: The audience's date or, if earlier, the day after the log's end.
      - name: log_days
        description: Days of the log before that date.
      - name: horizon_days
        description: The days in which an outcome counts. Null if the log is too short.
      - name: test_date
        description: The first day of the latest complete horizon.
      - name: major_amount
        description: The minimum amount of a major gift. Null if nearly all one-off gifts are equal.

  - name: settings
    description: >-
      One row, with the campaign's settings, prices and limits, for the report and for analysts.
