version: 2

models:
  - name: november_mailing
    description: A donor who gets the November appeal.
    config:
      contract: {enforced: true}
    columns:
      - name: donor_id
        description: The donor's id in the CRM.
        data_type: bigint
      - name: expected_profit
        description: The gift that the letter is expected to bring, less its cost.
        data_type: double
        constraints:
          - type: not_null
