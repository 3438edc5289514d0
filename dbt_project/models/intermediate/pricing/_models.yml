version: 2

models:
  - name: int_incrementality
    description: >-
      One row: the share of the modelled revenue that a contact is taken to cause, and its basis.

  - name: int_later_amounts
    description: >-
      A cohort and a month, with the mean amount given in that month after acquisition,
      reactivation, lapse or an arm's contact.

  - name: int_later_rates
    description: >-
      A lifecycle segment, with its later value over all months: a constant for each response, and a
      share of the response's amount.

  - name: int_later_values
    description: >-
      A lifecycle segment and a later month, with the net discounted value that a response adds.

  - name: int_limits
    description: One row, with the budget and the maximum contacts, in total and for one person.

  - name: int_offer_costs
    description: An offer that has its own price.

  - name: int_priced_contacts
    description: A contact, with its cost, value, later value and margin.
