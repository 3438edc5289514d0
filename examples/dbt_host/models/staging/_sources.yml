version: 2

sources:
  - name: crm
    description: The simulated exports of `examples/write_sample_data.py`.
    config:
      meta:
        external_location: "read_csv('data/{name}.csv')"
    tables:
      - name: gifts
      - name: appeals
      - name: donors
      - name: opted_out
