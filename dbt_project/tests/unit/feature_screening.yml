version: 2

# In each test, the first feature just meets the check's threshold, and the others just miss it.
unit_tests:
  - name: test_value_of_70_percent_of_non_responders_and_1_percent_of_responders_leaks
    model: int_leakage_checks
    # These test the package's code, so a host project does not run them.
    config: &root_only {enabled: "{{ project_name == 'breakeven' }}"}
    given:
      - {input: ref('int_temporal_leakage'), rows: []}
      - {input: ref('int_snapshot_leakage'), rows: []}
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, 'rows' as derivation from (values
          (1, null::double, 'A', 1, 700, 0),
          (1, null, 'B', 99, 300, 0),
          (2, null::double, 'A', 1, 699, 0),
          (2, null, 'B', 99, 301, 0),
          (3, null::double, 'A', 2, 700, 0),
          (3, null, 'B', 98, 300, 0)
          ) as t (position, number_value, text_value, responders, non_responders, same_as_amount)
    expect:
      rows:
        - {position: 1, finding: it tells for certain who did not respond}

  - name: test_value_exclusive_to_10_percent_of_responders_leaks
    model: int_leakage_checks
    config: *root_only
    given:
      - {input: ref('int_temporal_leakage'), rows: []}
      - {input: ref('int_snapshot_leakage'), rows: []}
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, 'rows' as derivation from (values
          (1, null::double, 'A', 100, 2, 0),
          (1, null, 'B', 900, 9998, 0),
          (2, null::double, 'A', 99, 0, 0),
          (2, null, 'B', 901, 10000, 0),
          (3, null::double, 'A', 100, 3, 0),
          (3, null, 'B', 900, 9997, 0)
          ) as t (position, number_value, text_value, responders, non_responders, same_as_amount)
    expect:
      rows:
        - {position: 1, finding: it tells for certain who responded}

  - name: test_value_with_none_of_50_expected_responders_leaks
    description: Features 1 and 3 meet the two thresholds. Feature 5 is a category of the log.
    model: int_leakage_checks
    config: *root_only
    given:
      - {input: ref('int_temporal_leakage'), rows: []}
      - {input: ref('int_snapshot_leakage'), rows: []}
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, null::double as number_value,
          if(position = 5, 'rows', 'value') as derivation from (values
          (1, 0, 500), (2, 0, 499), (3, 1, 999), (4, 1, 998), (5, 0, 500)
          union all select range, 1000, 9000 from range(1, 6)
          ) as t (position, responders, non_responders)
    expect:
      rows:
        - {position: 1, finding: it has a value under which nobody responded}
        - {position: 3, finding: it has a value under which nobody responded}

  - name: test_value_with_none_of_50_expected_non_responders_leaks
    description: Features 1 and 3 meet the two thresholds. Feature 5 has a base rate above 80%.
    model: int_leakage_checks
    config: *root_only
    given:
      - {input: ref('int_temporal_leakage'), rows: []}
      - {input: ref('int_snapshot_leakage'), rows: []}
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, null::double as number_value, 'value' as derivation from (values
          (1, 100, 0), (2, 99, 0), (3, 199, 1), (4, 198, 1), (5, 500, 0), (5, 8000, 2000)
          union all select range, 5000, 5000 from range(1, 5)
          ) as t (position, responders, non_responders)
    expect:
      rows:
        - {position: 1, finding: it has a value under which everybody responded}
        - {position: 3, finding: it has a value under which everybody responded}

  - name: test_column_never_below_amount_and_near_it_for_25_responders_leaks
    description: Feature 3 is near the amount in too narrow a range, and feature 4 is once below it.
    model: int_temporal_leakage
    config: *root_only
    given:
      - input: ref('int_feature_definitions')
        format: sql
        rows: >-
          select range as position, 'number' as kind, 'value' as derivation, 'history' as source,
          []::varchar[] as header_topics from range(1, 5)
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, 0 as same_as_amount, 100 as responders, 100 as non_responders from (values
          (1, 10, 12, 0), (1, 30, 13, 0), (2, 10, 12, 0), (2, 30, 12, 0),
          (3, 10, 12, 0), (3, 29, 13, 0), (4, 10, 12, 1), (4, 30, 13, 0)
          ) as t (position, number_value, near_amount, below_amount)
    expect:
      rows:
        - {position: 1, finding: "it includes the response, so its file was exported after the campaign"}

  - name: test_column_with_70_percent_of_past_error_is_a_snapshot
    description: >-
      Feature 1 meets the threshold, 2 misses it, 3 gains too little and 4 has too few people. Features 5 to 9 have a
      header that names a total: 5 and 7 meet its two thresholds, 6 and 8 miss them, and 9 has no fit.
    model: int_snapshot_leakage
    config: *root_only
    overrides:
      macros:
        get_recipe: {joins: [{source: people}]}
        get_rows:
          - {position: 5, source: people, feature_name: x}
          - {position: 6, source: people, feature_name: x}
          - {position: 7, source: people, feature_name: x}
          - {position: 8, source: people, feature_name: x}
          - {position: 9, source: people, feature_name: x}
    given:
      - input: ref('int_contacts')
        format: sql
        rows: select 1 as contact_key, 0 as response_bits, date '2026-01-01' as as_of_date, 'A' as campaign
      - {input: ref('int_candidate_features'), format: sql, rows: "select 1 as __key, 1 as x"}
      - input: ref('int_feature_definitions')
        format: sql
        rows: >-
          select range as position, 'people' as source, 'number' as kind, ['giving_total'] as header_topics
          from range(5, 10)
      - input: ref('int_snapshot_fits')
        format: sql
        rows: >-
          select * from (values
          (1, 300, 0.35, 0.5), (2, 300, 0.351, 0.5), (3, 300, 0, 0.009), (4, 299, 0, 1),
          (5, 300, 0.97, 1), (6, 300, 0.971, 1), (7, 300, 0.7, 0.7), (8, 300, 0.701, 0.701)
          ) as t (position, person_count, current_error, past_error)
    expect:
      rows: [{position: 1}, {position: 5}, {position: 7}, {position: 9}]

  - name: test_dated_join_is_checked_only_for_people_with_earlier_rows
    description: Its date column and match flag are exempt. Of 100 null values, 90 are people with no earlier row.
    model: int_response_counts
    config: *root_only
    overrides:
      macros:
        get_recipe: {joins: [{source: appeals, date_column: sent}]}
        select_response_bits: select 0 as response_bit
    given:
      - {input: ref('stg_settings'), rows: []}
      - input: ref('int_feature_definitions')
        rows:
          - {position: 1, source: appeals, derivation: matched}
          - {position: 2, source: appeals, derivation: days, column_name: sent}
          - {position: 3, source: appeals, derivation: mean, column_name: cost}
      - input: ref('int_feature_values')
        rows:
          - {position: 1, is_history: true, response_bits: 0, number_value: 0, row_count: 90}
          - {position: 1, is_history: true, response_bits: 0, number_value: 1, row_count: 10}
          - {position: 2, is_history: true, response_bits: 0, row_count: 100}
          - {position: 3, is_history: true, response_bits: 0, row_count: 100}
    expect:
      rows: [{position: 3, responders: 0, non_responders: 10}]

  - name: test_date_equal_to_as_of_date_leaks
    model: int_temporal_leakage
    config: *root_only
    given:
      - input: ref('int_feature_definitions')
        format: sql
        rows: >-
          select range as position, 'date' as kind, 'value' as derivation, 'history' as source,
          []::varchar[] as header_topics from range(1, 3)
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, 0 as below_amount, 0 as near_amount from (values
          (1, 0, null, 50, 50, 0),
          (2, 1, null, 50, 50, 0)
          ) as t (position, number_value, text_value, responders, non_responders, same_as_amount)
    expect:
      rows:
        - {position: 1, finding: it holds dates on or after the as-of date}

  - name: test_column_equal_to_amount_for_98_percent_leaks
    model: int_temporal_leakage
    config: *root_only
    given:
      - input: ref('int_feature_definitions')
        format: sql
        rows: >-
          select range as position, 'number' as kind, 'value' as derivation, 'history' as source,
          []::varchar[] as header_topics from range(1, 3)
      - input: ref('int_response_counts')
        format: sql
        rows: >-
          select *, 0 as response_bit, 0 as below_amount, 0 as near_amount, 100 as responders, 100 as non_responders
          from range(11) as cells (number_value), (values (1, 98), (2, 97)) as t (position, same_as_amount)
    expect:
      rows:
        - {position: 1, finding: it is a copy of the amount}

  - name: test_column_is_sparse_only_above_max_missing
    model: int_feature_profile
    config: *root_only
    given:
      - {input: "ref('stg_settings')", rows: [{max_missing: 0.6}]}
      - {input: ref('int_contacts'), rows: []}
      - {input: ref('int_leakage_checks'), rows: []}
      - {input: ref('int_offer_columns'), rows: []}
      - input: ref('int_feature_definitions')
        rows:
          - {position: 1, kind: number, derivation: value}
          - {position: 2, kind: number, derivation: value}
      - input: ref('int_feature_values')
        rows:
          - {position: 1, is_history: true, number_value: 1, row_count: 39}
          - {position: 1, is_history: true, row_count: 61}
          - {position: 2, is_history: true, number_value: 1, row_count: 40}
          - {position: 2, is_history: true, row_count: 60}
    expect:
      rows: [{position: 1, used_as: presence}, {position: 2, used_as: value}]
