version: 2

models:
  - name: forecast
    description: >-
      The final list, for one response. Its totals are for the audience, so it is empty with no
      audience.
    config: {meta: {documented: true}}
    columns:
      - name: model
        description: The model's label, or a baseline's.
      - &response
        name: response
        description: "The outcome's name: the campaign's `response` or `amount`, or else `revenue`."
      - name: audience
        description: >-
          The number of people in the audience, including the suppressed and the housemates.
      - &contacts
        name: contacts
        description: The number of people contacted.
      - name: suppressed
        description: The number of suppressed people.
      - name: housemates
        description: The number left out for another member of their household.
      - name: held_back
        description: The number in the control group.
      - &cost
        name: cost
        description: The cost of the row's contacts.
      - &responses
        name: responses
        description: The expected number of responses.
      - name: amount
        description: The expected total amount.
      - &profit
        name: profit
        description: Margin x amount - cost, plus any later value. Null in a ranking.
      - name: profit_low
        description: >-
          The lower bound of the 90% interval for `profit`, which covers random variation, the
          model's error and the trend.
      - &profit_high
        name: profit_high
        description: The upper bound of the 90% interval for `profit`.
      - name: contact_all_profit
        description: >-
          The forecast profit from everybody who is not suppressed or in the control group.
      - name: lead
        description: "`profit` less `contact_all_profit`, without the people counted in `outside`."
      - name: rule_lead
        description: >-
          `profit` less the forecast for `your_rule`, without the people counted in `outside`.
      - name: rule_contacts
        description: The number of contactable people that `your_rule` selects.
      - name: outside
        description: The number of contactable people who are unlike anybody contacted before.
      - name: outside_contacts
        description: The number of those on the list.
      - name: explored
        description: The number of those on the list as a random test.
      - &later_value
        name: later_value
        description: The part of the profit that comes after the campaign.
      - name: cash_profit
        description: Profit less the later value.
      - name: cash_low
        description: The lower bound of the 90% interval for `cash_profit`.
      - name: cash_high
        description: The upper bound of the 90% interval for `cash_profit`.
      - name: payback_months
        description: >-
          The months until a learned later value repays the initial loss; 0 if there is no loss.
      - name: prompted_share
        description: >-
          The share of attributed gifts that the forecast counts: `incrementality`, or else the
          estimate. The rest would come without a contact. It exceeds 1 if gifts under other codes
          surge after a contact.
      - &is_season_seen
        name: is_season_seen
        description: Whether any past campaign was at this time of year.
      - name: warning
        description: >-
          Why the forecast cannot be relied on, as the summary's first sentence says it. Null if no
          check has failed.

  - name: forecast_warnings
    description: A reason not to rely on the forecast.
    config: {meta: {documented: true}}
    columns:
      - name: code
        description: >-
          `response_collapsed`, `forecasts_missed`, `latest_forecast_missed` or `log_outdated`.
      - name: parameters
        description: The figures that failed the check, as JSON.
      - name: priority
        description: The order in which the summary gives the reasons.

  - name: plan
    description: A contact of the year's plan. Empty with no `plan`.
    config: {meta: {documented: true}}
    columns:
      - name: id
        description: The person's id, as text.
      - &campaign
        name: campaign
        description: The appeal's name.
      - &date
        name: date
        description: The appeal's date.
      - name: arm
        description: The offer that is chosen for this person.
      - &p_response
        name: p_response
        description: The probability of a response.
      - name: expected_amount
        description: The amount expected, given a response.
      - &expected_value
        name: expected_value
        description: What a contact is expected to bring or, with a control group, to add.
      - *cost
      - *later_value
      - name: expected_profit
        description: Margin x expected value - cost, plus any later value. Null in a ranking.
      - &contact_key
        name: contact_key
        description: The row of `contacts`.

  - name: plan_forecast
    description: An appeal of the plan or, where `campaign` is null, all of them.
    config: {meta: {documented: true}}
    columns:
      - *campaign
      - *date
      - *contacts
      - *cost
      - *responses
      - &plan_forecast_profit
        name: profit
        description: The expected profit, with any later value.
      - name: profit_low
        description: The lower bound of the 90% interval for `profit`.
      - *profit_high
      - *is_season_seen

  - name: plan_curve
    description: A budget, with the totals of the best plan within it.
    config: {meta: {documented: true}}
    columns:
      - name: budget
        description: The maximum cost.
      - *cost
      - *plan_forecast_profit
      - name: last_unit
        description: The marginal profit of the budget's last unit of money.
      - *contacts
      - name: is_own
        description: Whether it is the campaign's own budget.

  - name: experiments
    description: A randomised test in this run, for one response, with its cost and its power.
    config: {meta: {documented: true}}
    columns:
      - name: test
        description: "The key that sets the test: `control_share` or `baseline_share`."
      - name: response
        description: The outcome's name.
      - name: measure
        description: >-
          The unit of the differences: `profit` per person, without later value, or in a ranking
          `responses` per person.
      - name: people
        description: The number of people who are contacted, or for whom the model decides.
      - name: reference_people
        description: The number of people who are held back, or for whom `baseline` decides.
      - name: cost
        description: >-
          The expected profit of the same run without this test, less that with it. With a plan, it
          covers all the appeals. Null in a ranking.
      - name: expected_difference
        description: >-
          What `people` are forecast to bring beyond `reference_people`, per person, in this
          campaign. Null if a ranking does not say.
      - name: detectable_difference
        description: >-
          The smallest true difference at which the result's 90% range excludes zero four times in
          five. Null if a group has under two people.
      - name: power
        description: The probability that the range excludes zero, at the expected difference.
      - name: is_large_enough
        description: Whether that probability is at least 80%.

  - name: forecast_curve
    description: A depth in the audience, in rank order, with the expected totals down to it.
    config: {meta: {documented: true}}
    columns:
      - *response
      - name: contact_share
        description: The share of people contacted, best first.
      - *contacts
      - *responses
      - name: result
        description: The total expected value.
      - *cost
      - *profit

  - name: headline_contacts
    description: >-
      A contact behind the report's headline: of the audience, as forecast, or with no audience, of
      the backtest, with its outcome under the chosen model or baseline.
    columns:
      - *contact_key
      - *response
      - name: weight
        description: The number of people that the row represents, in one test set.
      - name: is_selected
        description: Whether the person is contacted.
      - *p_response
      - *expected_value
      - *cost
      - name: responses
        description: The responses if contacted, with any that come anyway.
      - name: gifts
        description: The amount of those responses.
      - name: amount
        description: What a contact brings or, with a control group, adds.
      - *profit
