version: 2

models:
  - name: scores
    description: A person in the audience, for one response.
    config: {meta: {documented: true}}
    columns:
      - &id
        name: id
        description: The person's id, as text.
      - &response
        name: response
        description: "The outcome's name: the campaign's `response` or `amount`, or else `revenue`."
      - &p_response
        name: p_response
        description: The probability of a response.
      - &expected_amount
        name: expected_amount
        description: The amount expected, given a response.
      - name: expected_value
        description: What a contact is expected to bring or, with a control group, to add.
      - name: cost
        description: The cost of the row's contacts.
      - name: later_value
        description: The part of the profit that comes after the campaign.
      - &expected_profit
        name: expected_profit
        description: Margin x expected value - cost, plus any later value. Null in a ranking.
      - name: arm
        description: The offer that is chosen for this person.
      - name: rank
        description: The rank, from 1. Suppressed people come last.
      - name: is_selected
        description: Whether the person is on the list.
      - name: is_control
        description: Whether the person would be on the list, but is held back at random.
      - name: is_suppressed
        description: Whether the person must never be contacted.
      - name: is_housemate
        description: Whether the person is left out for a better prospect in the same household.
      - name: is_outside
        description: >-
          Whether the person is unlike anybody contacted before, and so is estimated cautiously.
      - name: is_explored
        description: Whether the person is one of those, chosen at random for `explore`.
      - name: policy
        description: With `baseline_share`, which of `model` and `baseline` decides for the person.
      - name: reasons
        description: The three features that move this score most from a typical one.
      - &contact_key
        name: contact_key
        description: The row of `contacts`.

  - name: asks
    description: A person on the list, with three round amounts to ask for.
    config: {meta: {documented: true}}
    columns:
      - *id
      - name: ask_1
        description: The lowest ask.
      - name: ask_2
        description: The middle ask.
      - name: ask_3
        description: The highest ask.
      - *contact_key

  - name: propensities
    description: A person, and a propensity that applies to them.
    config: {meta: {documented: true}}
    columns:
      - *id
      - name: name
        description: "`lapse`, `second_gift`, `upgrade`, `regular` or `major`."
      - name: chance
        description: The probability of the outcome within the horizon.
      - name: decile
        description: From 1, for the highest probabilities, to 10. Ties are ordered by id.

  - name: score_drivers
    description: A feature of the scoring model.
    config: {meta: {documented: true}}
    columns:
      - *response
      - name: column_name
        description: The column, or the feature made of it.
      - name: influence
        description: Its share of the differences between people's scores.
      - name: title
        description: The feature in plain words.

  - name: contact_list
    description: A row of `contact_list.csv`. Carried columns follow the rank.
    columns:
      - *id
      - name: rank
        description: The rank, from 1.
      - *p_response
      - *expected_amount
      - *expected_profit
      - name: reasons
        description: As in `scores`.

  - name: control_group
    description: A person in the control group, as in `control_group.csv`.

  - name: crm_scores
    description: >-
      A person in the audience, with their rank, scores and status, for import into the CRM.

  - name: mailing_file
    description: A person on the list, with what the mailing house needs and no score.

  - name: run_date
    description: One row, with the date on which the warehouse last changed.
    columns:
      - name: built_on
        description: That date.

  - name: saved_model
    description: One row, with the text of `model.json`.

  - name: source_codes
    description: >-
      An offer, or the campaign if it has none, with the code that its gifts should quote.
