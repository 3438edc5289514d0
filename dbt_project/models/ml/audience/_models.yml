version: 2

models:
  - name: ml_allocations
    description: A contact of the audience, with its rank, its offer, its status and the reason.

  - name: ml_appeals
    description: An upcoming appeal, with its log-odds and amounts relative to the first appeal's.

  - name: ml_audience_options
    description: >-
      An option (a person, an appeal and an offer), with its expected profit and, if it is a
      candidate, its objective value for the allocator.

  - name: ml_audience_predictions
    description: >-
      The scoring model's prediction and reasons for a contact of the audience and an arm.

  - name: ml_chosen_options
    description: An option that the allocator selected.

  - name: ml_cost_factors
    description: >-
      A multiple of the campaign's cost that the query `profit_at_cost` shows. If the session's
      variable `cost` is set, the only one is 1.

  - name: ml_later_appeal_predictions
    description: >-
      A row of `ml_audience_predictions`, recalibrated for one of a plan's later appeals. Empty with
      no plan.

  - name: ml_repriced_options
    description: >-
      An option of the upcoming appeal, priced at the session's variable `cost` or, if that is
      unset, at each `cost_factor` times its own cost. The query `profit_at_cost` reads it.
