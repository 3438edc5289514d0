version: 2

models:
  - name: ml_alpha_priorities
    description: A held-out contact's priority under a learner's own selection rule.

  - name: ml_arm_weights
    description: >-
      The weight of an outcome in an arm's estimated effect, by the campaign and the arm received.
      Without arms, one row for each campaign, with weight 1.

  - name: ml_backtest_options
    description: A held-out prediction with its expected and actual profit, for each arm.

  - name: ml_backtest_outcomes
    description: >-
      A held-out contact's outcome, for one response and each arm that a model could choose.

  - name: ml_backtest_scores
    description: >-
      A row of `ml_backtest_options` for the highest-scoring arm. Published as `backtest_scores`.

  - name: ml_held_out_predictions
    description: A model's prediction for a held-out contact. It does not depend on prices.

  - name: ml_model_comparison
    description: >-
      A model or a baseline, with its backtest metrics for one response. Published as
      `model_comparison`.

  - name: ml_response_collapse
    description: >-
      One row if the response rate of the latest test campaigns has collapsed, and otherwise none.

  - name: ml_backtest_basis
    description: >-
      The number of campaigns that the backtest's totals cover, and the label that the named queries
      give those totals once divided by it.
