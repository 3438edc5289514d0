version: 2

models:
  - name: ml_feature_tiers
    description: >-
      A feature, its missing value ratio, and the imputer that `impute` would assign to it.

  - name: ml_fitted_models
    description: A model of the campaign, and the key of its fits in the cache.

  - name: ml_fitted_trees
    description: A node of a fitted tree, with its rule and its predictions, before prices.

  - name: ml_propensity_predictions
    description: >-
      A propensity's probability at the test date or the present, from a fit on the windows that
      were complete by then.
    columns:
      - name: name
        description: "`lapse`, `second_gift`, `upgrade`, `regular` or `major`."
      - name: contact_key
        description: The row of `propensity_contacts`, in order of date and id.
      - name: chance
        description: The probability of the outcome within the horizon.
