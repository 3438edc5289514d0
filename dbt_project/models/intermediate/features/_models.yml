version: 2

models:
  - name: int_candidate_features
    description: A contact, with every candidate feature, before screening.

  - name: int_column_cardinality
    description: >-
      A column of the history or of a join: whether it is usable, whether its table joins one to
      one, and its frequent categories.

  - name: int_exceptional_gifts
    description: >-
      A gift of the history that is an outlier both overall and given the donor's features.

  - name: int_feature_definitions
    description: A candidate feature and its expression.

  - name: int_feature_profile
    description: >-
      A candidate feature, with its statistics and the result of screening it for leakage, personal
      data and missing values.

  - name: int_feature_values
    description: A value of the feature at `position`, with its row count for one role and outcome.

  - name: int_leakage_checks
    description: >-
      The `position` of a feature that leaks the outcome, and the first check that found it.

  - name: int_log_features
    description: A contact, with aggregates of the orders before its date.

  - name: int_model_features
    description: A contact, keyed by `__key`, with the features that passed screening.

  - name: int_offer_columns
    description: A feature that is constant within each arm.

  - name: int_response_counts
    description: >-
      A value of a feature, with its counts of responders and non-responders for one response.

  - name: int_snapshot_fits
    description: >-
      A number or a category of an undated table, with the share of its variance that aggregates of
      the logs leave unexplained: as of their end (`current_error`), and as of a past contact
      (`past_error`).

  - name: int_snapshot_leakage
    description: A feature of an undated table that reflects events after the past campaigns.

  - name: int_temporal_leakage
    description: >-
      A feature that the response itself changed, as in a file exported after the campaign.

  - name: int_yearly_feature_values
    description: >-
      A value of the feature at `position`, with its count among the people who paid in the
      `lookback_days` before the upcoming campaign or, if `is_reference`, a year earlier. A feature
      with nobody to count has one row with no count.
