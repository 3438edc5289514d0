version: 2

models:
  - name: stg_calendar
    description: A row of `contacts.calendar`, typed. Empty if the campaign has no calendar.

  - name: stg_contacts
    description: A row of the contact log, typed, under its surviving id. Empty without `contacts`.

  - name: stg_people
    description: >-
      A row of the history or the audience, typed, with a standard name for each column that has a
      role.

  - name: stg_randomized_contacts
    description: >-
      A person in a mailing that had a random holdout or control group, with their arm. It is empty
      unless the models learn from these.

  - name: stg_recorded_contacts
    description: >-
      A person on the list or in the control group of a reconciled run, as a contact under their
      surviving id.

  - name: stg_suppressed_ids
    description: An id in the suppression file.

  - name: stg_transactions
    description: >-
      A row of the transaction log, typed, under its surviving id. Unusable rows are not yet
      excluded.
