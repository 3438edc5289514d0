version: 2

models:
  - name: int_orders
    description: >-
      An order: the net amount of a person's usable lines with the same day and, if the log has one,
      the same order id. An exceptional gift counts as a large ordinary one, but as no response.

  - name: int_regular_payments
    description: A person and the amount of a recurring payment that was active at the log's end.

  - name: int_transaction_summary
    description: A status of the log's rows, with their totals. Published as `transaction_summary`.

  - name: int_transactions
    description: >-
      A row of the log, with its `status`: `used`, `regular`, or the reason for its exclusion.

  - name: int_window_totals
    description: >-
      A day of a log with no contact log, and the totals of the window that starts on it: of
      everybody, and of the people who were known before that day.
