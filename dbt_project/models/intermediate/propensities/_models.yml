version: 2

models:
  - name: int_propensity_contacts
    description: >-
      A donor at an as-of date, with a label for each propensity. Published as
      `propensity_contacts`.

  - name: int_propensity_features
    description: >-
      A row of `int_propensity_contacts`, keyed by `__key`, with aggregates of the orders before its
      date.

  - name: int_propensity_terms
    description: >-
      One row, with the dates and the amount that define the labels. Published as
      `propensity_terms`.
