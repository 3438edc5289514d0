version: 2

unit_tests:
  - name: test_outcome_window_includes_contact_date_and_last_day
    model: int_contacts
    # These test the package's code, so a host project does not run them.
    config: &root_only {enabled: "{{ project_name == 'breakeven' }}"}
    given:
      - input: ref('stg_settings')
        rows: [{is_window_revenue: true, has_amounts: true, window_days: 10}]
      - input: ref('int_contact_spine')
        rows:
          - {contact_key: 1, role: history, id: a, as_of_date: "2026-01-11"}
          - {contact_key: 2, role: history, id: b, as_of_date: "2026-01-11"}
          - {contact_key: 3, role: audience, id: a, as_of_date: "2026-01-21"}
      - input: ref('int_orders')
        rows:
          - {id: a, order_date: "2026-01-10", response_amount: 1}
          - {id: a, order_date: "2026-01-11", response_amount: 2}
          - {id: a, order_date: "2026-01-20", response_amount: 4}
          - {id: a, order_date: "2026-01-21", response_amount: 8}
          - {id: b, order_date: "2026-01-15", response_amount: -3}
      - {input: ref('stg_people'), rows: []}
      - {input: ref('int_response_labels'), rows: []}
      - {input: ref('int_past_contacts'), rows: []}
      - {input: ref('stg_randomized_contacts'), rows: []}
    expect:
      rows:
        - {contact_key: 1, actual_amount: 6, response_bits: 1}
        - {contact_key: 2, actual_amount: -3, response_bits: 0}
        - {contact_key: 3, actual_amount: null, response_bits: null}

  - name: test_window_dates_need_one_window_of_earlier_orders
    model: int_window_dates
    config: *root_only
    given:
      - input: ref('stg_settings')
        rows:
          - {history_date: "2026-07-01", audience_date: "2026-12-01", window_days: 100, has_contacts: false}
      - input: ref('int_orders')
        rows: [{id: a, order_date: "2025-08-01"}]
    expect:
      rows: [{as_of_date: "2026-07-01"}, {as_of_date: "2026-03-23"}, {as_of_date: "2025-12-01"}]

  - name: test_later_amount_is_not_doubled_by_two_responses
    model: int_later_amounts
    config: *root_only
    overrides: {macros: {get_recipe: {}}}
    given:
      - input: ref('stg_settings')
        rows: [{later_days: 30, window_days: 90, log_start: "2026-01-01", log_end: "2026-12-31"}]
      - {input: ref('int_log_features'), rows: []}
      - input: ref('int_modeled_contacts')
        format: sql
        rows: >-
          select 0 as contact_key, 'history' as role, id, date '2026-01-01' + days as as_of_date,
          1 as response_bits, 10 as actual_amount, false as is_control_arm
          from range(100) as people (id), (values (0), (7)) as appeals (days)
      - input: ref('int_orders')
        format: sql
        rows: >-
          select id, date '2026-01-01' + days as order_date, 10 as amount, false as is_regular,
          date '2026-01-01' as previous_date, date '2026-12-01' as next_date
          from range(100) as people (id), (values (10), (20)) as gifts (days)
    expect:
      rows: [{kind: new, month: 1, amount: 10}]
