version: 2

models:
  - name: reconciliation
    description: >-
      A reconciled run and response, the latest first. It is rebuilt from the record of runs, so a
      new run keeps it.
    config: {meta: {documented: true}}
    columns:
      - &run
        name: run
        description: The run's directory in `out/runs/`.
      - &response
        name: response
        description: "The outcome's name: the campaign's `response` or `amount`, or else `revenue`."
      - &contacts
        name: contacts
        description: The number of people contacted.
      - name: cost
        description: The cost of the row's contacts.
      - &responses
        name: responses
        description: The number of responses.
      - &forecast_responses
        name: forecast_responses
        description: The forecast number of responses.
      - name: amount
        description: The total amount.
      - &profit
        name: profit
        description: Margin x amount - cost. Null in a ranking.
      - &forecast_profit
        name: forecast_profit
        description: The forecast profit from the same contacts.
      - name: forecast_low
        description: The lower bound of the 90% interval for `forecast_profit`.
      - name: forecast_high
        description: The upper bound of the 90% interval for `forecast_profit`.
      - name: is_incremental
        description: Whether the forecast was of the incremental effect of contacting.
      - name: control_people
        description: The number of people in the control group.
      - name: control_response_rate
        description: The share of the control group who responded.
      - name: control_mean_amount
        description: The control group's mean amount.
      - name: incremental_profit
        description: Profit less what the control group shows would have come anyway.
      - name: least_net
        description: The minimum net profit of one contact.
      - name: mean_net
        description: The mean net profit of a contact.
      - name: net_deviation
        description: The standard deviation of a contact's net profit.
      - name: greatest_net
        description: The maximum net profit of one contact.
      - name: percent_of_possible
        description: >-
          Profit as a percentage of that from contacting only those who repaid the cost. It counts
          only the list and the control group.
      - name: incremental_low
        description: The lower bound of the 90% interval for `incremental_profit`.
      - name: incremental_high
        description: The upper bound of the 90% interval for `incremental_profit`.
      - name: projected_profit
        description: The profit to expect in the end, while gifts are still coming in.
      - name: projected_low
        description: The lower bound of the 90% interval for `projected_profit`.
      - name: projected_high
        description: The upper bound of the 90% interval for `projected_profit`.
      - name: is_complete
        description: Whether nearly all gifts have arrived.
      - name: caused_share
        description: >-
          The share of the contacted people's giving that the control group did not match.
      - name: unprompted_profit
        description: The part that would have come anyway, by the forecast's `prompted_share`.
      - name: is_within_forecast
        description: Whether the result is in the forecast's interval. Null until `is_complete`.

  - name: reconciliation_deciles
    description: >-
      A decile of a reconciled run's list. It is rebuilt from the record of runs, so a new run keeps
      it.
    config: {meta: {documented: true}}
    columns:
      - *run
      - *response
      - name: decile
        description: The decile, from 1 for the best.
      - *contacts
      - *responses
      - *forecast_responses
      - *profit
      - *forecast_profit

  - name: runs
    description: >-
      A run that made a list, with what it was made from. A record from an earlier release has null
      for what it did not store.
    config: {meta: {documented: true}}
    columns:
      - &any_run
        name: run
        description: >-
          The run's directory in `out/runs/` or, for a build by plain dbt, `dbt-` and its time.
      - name: built_on
        description: The run's local date.
      - name: built_at
        description: When the list was made, in UTC.
      - name: is_current
        description: Whether this run built the warehouse.
      - name: is_recorded
        description: Whether the run has a record. A build by plain dbt has none.
      - name: audience_count
        description: The number of people who were scored.
      - name: contact_count
        description: The number of people on the list, or on any response's list.
      - name: control_count
        description: The number of people in the control group.
      - name: suppressed_count
        description: The number of suppressed people.
      - name: inputs
        description: >-
          Each input's `source`, `file`, `row_count` and `digest`, which for a file is its SHA-1.
      - name: input_hash
        description: A hash of the inputs' contents.
      - name: settings_hash
        description: A hash of the campaign's keys, with any overrides and without comments.
      - name: model
        description: The name of the model that scored the audience.
      - name: model_hash
        description: A hash of that model's fitted values.
      - name: version
        description: Breakeven's version.
      - name: code_hash
        description: A hash of Breakeven's code and of its libraries' versions.
      - name: library_versions
        description: The `name` and `version` of each library that bears on the scores.

  - name: score_history
    description: >-
      A person in a run, for one response. A record from an earlier release has only the list and
      the control group.
    config: {meta: {documented: true}}
    columns:
      - *any_run
      - name: id
        description: >-
          The person's id. In a recorded run it is null if the person is in neither the present
          history nor the present audience.
      - *response
      - &status
        name: status
        description: >-
          `contact`, `control`, `suppressed`, `housemate` or `not selected`, as in `crm_scores`, or
          `unscored` for somebody who objects to profiling.
      - &reason
        name: reason
        description: >-
          The rule, for `suppressed` and `unscored`. For `contact` and `control` it is `profit`,
          `score`, `explore` or `contact_all`. Otherwise it is `cost`, `cutoff`, `contact_none`,
          `household`, `plan`, `max_contacts` or `budget`.
      - &offer
        name: offer
        description: The offer, for somebody on the list.
      - &rank
        name: rank
        description: The rank, from 1.
      - &p_response
        name: p_response
        description: The probability of a response.
      - &expected_amount
        name: expected_amount
        description: The amount expected, given a response.
      - &expected_profit
        name: expected_profit
        description: Margin x expected value - cost, plus any later value. Null in a ranking.
      - &cash_profit
        name: cash_profit
        description: The expected profit without the later value.

  - name: decisions
    description: A person and a response in the current run, as its record stores them.
    columns:
      - name: id
        description: The person's id, as text.
      - *response
      - *status
      - *reason
      - *offer
      - *rank
      - *p_response
      - *expected_amount
      - *expected_profit
      - *cash_profit
      - name: cost
        description: The cost of contacting the person.
      - name: as_of_date
        description: The date for which the person was scored.
      - name: feature_reasons
        description: "`scores.reasons`."
      - name: planned_campaigns
        description: The campaigns of a plan that include the person.
