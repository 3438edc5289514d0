version: 2

models:
  - name: backtest_scores
    description: >-
      A model, a split and a contact of the history, scored by a fit that never saw the person.
    config: {meta: {documented: true}}
    columns:
      - &model
        name: model
        description: The model's label, or a baseline's.
      - &response
        name: response
        description: "The outcome's name: the campaign's `response` or `amount`, or else `revenue`."
      - name: split
        description: The fold, the repeat or the forward fit, from 1.
      - name: contact_key
        description: The row of `contacts`.
      - name: id
        description: The person's id, as text.
      - name: campaign
        description: The past campaign, where there are several.
      - name: p_response
        description: The probability of a response.
      - name: expected_amount
        description: The amount expected, given a response.
      - &expected_value
        name: expected_value
        description: What a contact is expected to bring or, with a control group, to add.
      - name: cost
        description: The cost of the row's contacts.
      - name: later_value
        description: The part of the profit that comes after the campaign.
      - name: expected_profit
        description: Margin x expected value - cost, plus any later value. Null in a ranking.
      - name: arm
        description: The arm that the model chooses.
      - name: weight
        description: The number of people in the population that the row represents.
      - name: score
        description: >-
          The value by which the model ranks. With money, it is above 0 for those whom it would
          contact.
      - name: is_selected
        description: Whether the model would contact the person.
      - name: has_responded
        description: Whether the person responded.
      - name: actual_amount
        description: The amount that the person gave.
      - name: actual_value
        description: >-
          The contact's actual value or, with a control group, its term in the estimated effect of
          contacting.
      - name: actual_profit
        description: Margin x `actual_value` - cost, plus any later value.

  - name: model_comparison
    description: >-
      A model or a baseline, for one response. Backtest totals are for the history's whole
      population, or for all the campaigns that were tested forward, or, under `repeats`, for one
      test set.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - name: arm
        description: The arm that a baseline gives everybody.
      - &contacts
        name: contacts
        description: The number of people contacted.
      - name: profit
        description: >-
          The backtest's profit. Under `repeats`, the mean over the test sets. Null in a ranking.
      - name: profit_low
        description: The lower bound of the 90% interval for `profit`.
      - name: profit_high
        description: The upper bound of the 90% interval for `profit`.
      - name: gain
        description: >-
          Profit less that of `contact_all` or, with `contacts`, of `as_mailed`, paired person by
          person.
      - name: gain_low
        description: The lower bound of the 90% interval for `gain`.
      - name: gain_high
        description: The upper bound of the 90% interval for `gain`.
      - name: forecast_profit
        description: The forecast profit from the same contacts.
      - name: rule_gain
        description: Profit less that of `your_rule`, paired contact by contact.
      - name: rule_gain_low
        description: The lower bound of the 90% interval for `rule_gain`.
      - name: rule_gain_high
        description: The upper bound of the 90% interval for `rule_gain`.
      - name: auc
        description: The area under the ROC curve.
      - &auc_low
        name: auc_low
        description: The lower bound of the 90% interval for `auc`.
      - &auc_high
        name: auc_high
        description: The upper bound of the 90% interval for `auc`.
      - name: mean_auc
        description: The mean AUC over the responses.
      - name: leaves
        description: A tree's number of leaves.
      - name: is_baseline
        description: Whether it is a baseline, and scores nobody.
      - name: is_chosen
        description: Whether it is the recommendation, which may be a baseline.
      - name: is_scoring
        description: Whether it is the model that scores the audience.

  - name: campaign_backtest
    description: A past campaign, as the scoring model forecast it from the campaigns before it.
    config: {meta: {documented: true}}
    columns:
      - name: campaign
        description: The campaign's name.
      - name: sent_on
        description: The date of its first contact.
      - name: people
        description: The number of people that it contacted.
      - name: whole_profit
        description: The actual profit from all of them.
      - name: contacts
        description: The number of them that the model selected.
      - name: forecast_profit
        description: The forecast profit from the selected people.
      - name: forecast_low
        description: The lower bound of the 90% interval for `forecast_profit`.
      - name: forecast_high
        description: The upper bound of the 90% interval for `forecast_profit`.
      - &profit
        name: profit
        description: Margin x amount - cost, plus any later value. Null in a ranking.
      - name: miss
        description: "The forecast's relative error: forecast revenue / actual revenue - 1."
      - name: standard_miss
        description: That error in standard errors, if an earlier campaign was in the same season.

  - name: profit_curves
    description: >-
      A model, a split and a depth in steps of 1%, with the backtest's cumulative totals. They are
      on the scale of `model_comparison`.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - name: split
        description: >-
          `all` for folds and forward tests. Under `repeats`, each repeat's number, and `mean`.
      - name: is_overall
        description: Whether `split` is `all` or `mean`.
      - &contact_share
        name: contact_share
        description: The share of people contacted, best first.
      - *contacts
      - name: cumulative_responses
        description: The responses down to this depth.
      - name: cumulative_result
        description: >-
          The amount or, in a ranking, the responses down to this depth. With a control group, the
          incremental part (the Qini curve).
      - name: cumulative_amount
        description: The amount down to this depth.
      - name: cumulative_cost
        description: The cost down to this depth.
      - name: cumulative_profit
        description: The profit down to this depth.
      - name: profit_low
        description: The lower bound of the 90% interval for `cumulative_profit`.
      - name: profit_high
        description: The upper bound of the 90% interval for `cumulative_profit`.
      - name: mean_amount
        description: The mean amount for each contact.
      - name: amount_share
        description: The share of the total amount.
      - &true_positive_rate
        name: true_positive_rate
        description: The share of all responders who are contacted.
      - &false_positive_rate
        name: false_positive_rate
        description: The share of all non-responders who are contacted.

  - name: roc_curves
    description: >-
      A model and a depth in steps of 1%, ranked by the probability of a response. The area under
      the curve is the `auc` of `model_comparison`.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - *contact_share
      - *true_positive_rate
      - *false_positive_rate

  - name: gains_by_decile
    description: A model and a decile of the backtest by its score.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - &decile
        name: decile
        description: The decile, from 1 for the best.
      - &people
        name: people
        description: The number of people.
      - name: responses
        description: The number of responses.
      - &response_rate
        name: response_rate
        description: The share of people who respond.
      - name: result
        description: As `cumulative_result` in `profit_curves`, for this decile.
      - name: amount
        description: The total amount.
      - *profit
      - name: cumulative_profit
        description: The profit down to this decile.
      - name: share_of_responses
        description: The share of all responses down to this decile.

  - name: calibration
    description: A decile of the backtest by the scoring model's expected value.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - *decile
      - *people
      - name: expected_rate
        description: The mean predicted probability of a response.
      - name: actual_rate
        description: The share who responded.
      - *expected_value
      - name: actual_value
        description: The mean actual value.
      - name: standard_error
        description: The standard error of `actual_value`.

  - name: contacted_summary
    description: >-
      A model, with KDD Cup 1998's summary of the people whom it would have contacted in the
      backtest.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - *contacts
      - name: least_net
        description: The minimum net profit of one contact.
      - name: mean_net
        description: The mean net profit of a contact.
      - name: net_deviation
        description: The standard deviation of a contact's net profit.
      - name: greatest_net
        description: The maximum net profit of one contact.
      - *profit
      - name: percent_of_possible
        description: Profit as a percentage of that from contacting just those who repaid it.

  - name: tree_rules
    description: >-
      A leaf of a tree. Its figures are the tree's forecasts for the people of the latest past
      campaign, shrunk to hold on unseen people.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - name: rule
        description: The leaf's conditions in words.
      - name: rule_sql
        description: >-
          The same as a predicate on `features`. It compares text through the warehouse's function
          `fold`. Null under `impute`.
      - name: arm
        description: The arm of a test that the row is about. Null without `treatment`.
      - name: people
        description: The number of history rows in the leaf.
      - name: share
        description: The leaf's share of the population.
      - *response_rate
      - &mean_amount
        name: mean_amount
        description: The mean amount.
      - *expected_value
      - name: profit
        description: Margin x amount - cost, with no later value. Null in a ranking.

  - name: alpha_curves
    description: A `two_stage` model and a value of alpha, with the out-of-fold profit.
    config: {meta: {documented: true}}
    columns:
      - *model
      - name: alpha
        description: The multiplier in the model's selection rule.
      - *profit
      - name: smoothed_profit
        description: The value of a spline fitted to `profit`.
      - name: is_best
        description: Whether this alpha maximizes `smoothed_profit`.

  - name: score_distributions
    description: A bin of a model's out-of-fold probabilities or amounts.
    config: {meta: {documented: true}}
    columns:
      - *model
      - *response
      - name: measure
        description: "`p_response` or `expected_amount`."
      - name: bin_low
        description: The bin's lower edge.
      - name: bin_high
        description: The bin's upper edge. The last bin also holds all larger values.
      - name: share
        description: The share of people in the bin.

  - name: treatment_effects
    description: An arm of the history, with its effect against the control group.
    config: {meta: {documented: true}}
    columns:
      - name: arm
        description: The arm's name.
      - name: is_control_arm
        description: Whether it is the control group.
      - *people
      - *response_rate
      - *mean_amount
      - name: mean_reach
        description: The half-width of the 90% interval for the arm's mean.
      - name: cost
        description: The arm's own price, if it has one.
      - name: effect
        description: The arm's mean result less the control group's.
      - name: effect_low
        description: The lower bound of the 90% interval for `effect`.
      - name: effect_high
        description: The upper bound of the 90% interval for `effect`.

  - name: propensity_tests
    description: >-
      A requested propensity, with its forward test on the latest complete horizon, or the reason
      why it was skipped.
    config: {meta: {documented: true}}
    columns:
      - name: name
        description: "`lapse`, `second_gift`, `upgrade`, `regular` or `major`."
      - name: horizon_days
        description: The days in which an outcome counts. Null if the log is too short.
      - name: people
        description: The number of people to whom it applies now.
      - name: tested
        description: >-
          The number to whom it applied on the test date, or a sample of them in a large log.
      - name: cases
        description: The number of tested people who had the outcome.
      - name: auc
        description: The AUC of the predicted probabilities.
      - *auc_low
      - *auc_high
      - name: recency_auc
        description: The AUC of the days since the last gift, for comparison.
      - name: expected_rate
        description: The mean predicted probability.
      - name: actual_rate
        description: The share who had the outcome.
      - name: top_decile_rate
        description: That share in the decile with the highest probabilities.
      - name: skipped_because
        description: Why it has no rows in `propensities`. Null if it has rows.
      - name: forecast_cases
        description: The number of `people` who are expected to have the outcome.
      - name: forecast_low
        description: The lower bound of the 90% interval for `forecast_cases`.
      - name: forecast_high
        description: The upper bound of the 90% interval for `forecast_cases`.

  - name: scoring_backtest
    description: A row of `backtest_scores` for the model that scores the audience.

  - name: tree_nodes
    description: A node of a tree, with the columns of `tree_rules` and its position in the tree.
