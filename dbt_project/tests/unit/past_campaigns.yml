version: 2

unit_tests:
  - name: test_campaign_of_5_contacts_and_90_percent_response_lists_only_responders
    description: A and C meet the thresholds, and B and D miss them.
    model: int_past_campaigns
    # These test the package's code, so a host project does not run them.
    config: &root_only {enabled: "{{ project_name == 'breakeven' }}"}
    given:
      - input: ref('stg_settings')
        format: sql
        rows: >-
          select false as has_holdouts,
            date '2024-01-01' as log_start, date '2025-12-31' as log_end, date '2026-01-01' as audience_date,
          90 as window_days
      - {input: ref('int_attributed_transactions'), rows: []}
      - {input: ref('stg_randomized_contacts'), rows: []}
      - input: ref('int_past_contacts')
        format: sql
        rows: >-
          select id, campaign, campaign as code, date '2025-01-01' as contact_date, false as is_control,
          null::varchar as other_channel,
          if(id < response_count, 10, 0) as amount
          from range(100) as people (id), (values ('A', 100, 90), ('B', 100, 89), ('C', 5, 5), ('D', 4, 4))
          as t (campaign, contact_count, response_count) where id < contact_count
      - input: ref('int_orders')
        format: sql
        rows: select range as id, date '2024-12-01' as order_date, 10 as response_amount from range(0)
    expect:
      rows:
        - {campaign: A, status: only responders are listed}
        - {campaign: B, status: complete}
        - {campaign: C, status: only responders are listed}
        - {campaign: D, status: complete}

  - name: test_full_response_is_plausible_if_80_percent_paid_in_the_previous_window
    description: These are a grocer's customers.
    model: int_past_campaigns
    config: *root_only
    given:
      - input: ref('stg_settings')
        format: sql
        rows: >-
          select false as has_holdouts,
            date '2024-01-01' as log_start, date '2025-12-31' as log_end, date '2026-01-01' as audience_date,
          90 as window_days
      - {input: ref('int_attributed_transactions'), rows: []}
      - {input: ref('stg_randomized_contacts'), rows: []}
      - input: ref('int_past_contacts')
        format: sql
        rows: >-
          select id, campaign, campaign as code, date '2025-01-01' as contact_date, false as is_control,
          null::varchar as other_channel,
          if(id < response_count, 10, 0) as amount
          from range(100) as people (id), (values ('A', 100, 100))
          as t (campaign, contact_count, response_count) where id < contact_count
      - input: ref('int_orders')
        format: sql
        rows: select range as id, date '2024-12-01' as order_date, 10 as response_amount from range(80)
    expect:
      rows:
        - {campaign: A, status: complete}

  - name: test_full_response_is_implausible_if_79_percent_paid_in_the_previous_window
    description: The responses of A do not make B, with none, look like a newsletter.
    model: int_past_campaigns
    config: *root_only
    given:
      - input: ref('stg_settings')
        format: sql
        rows: >-
          select false as has_holdouts,
            date '2024-01-01' as log_start, date '2025-12-31' as log_end, date '2026-01-01' as audience_date,
          90 as window_days
      - {input: ref('int_attributed_transactions'), rows: []}
      - {input: ref('stg_randomized_contacts'), rows: []}
      - input: ref('int_past_contacts')
        format: sql
        rows: >-
          select id, campaign, campaign as code, date '2025-01-01' as contact_date, false as is_control,
          null::varchar as other_channel,
          if(id < response_count, 10, 0) as amount
          from range(100) as people (id), (values ('A', 100, 100), ('B', 50, 0))
          as t (campaign, contact_count, response_count) where id < contact_count
      - input: ref('int_orders')
        format: sql
        rows: select range as id, date '2024-12-01' as order_date, 10 as response_amount from range(79)
    expect:
      rows:
        - {campaign: A, status: only responders are listed}
        - {campaign: B, status: complete}

  - name: test_campaign_by_another_channel_does_not_set_the_expected_response
    description: With the e-mail's responses, the letter would be expected to have ten.
    model: int_past_campaigns
    config: *root_only
    given:
      - input: ref('stg_settings')
        format: sql
        rows: >-
          select date '2024-01-01' as log_start, date '2025-12-31' as log_end, date '2026-01-01' as audience_date,
          90 as window_days, false as has_holdouts
      - {input: ref('int_attributed_transactions'), rows: []}
      - {input: ref('stg_randomized_contacts'), rows: []}
      - input: ref('int_past_contacts')
        format: sql
        rows: >-
          select id, campaign, campaign as code, date '2025-01-01' as contact_date, false as is_control,
          other_channel, if(id < response_count, 10, 0) as amount
          from range(100) as people (id), (values ('A', 'email', 50), ('B', null, 0))
          as t (campaign, other_channel, response_count)
      - input: ref('int_orders')
        format: sql
        rows: select range as id, date '2024-12-01' as order_date, 10 as response_amount from range(0)
    expect:
      rows:
        - {campaign: A, status: sent by another channel}
        - {campaign: B, status: complete}
