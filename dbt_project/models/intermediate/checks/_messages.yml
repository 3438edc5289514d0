# Each of these models emits rows of `code` and `parameters` (JSON), which the package
# breakeven.report.messages formats. A row of an `int_*_checks` model is a problem with the input:
# the `int_*_problems` model that reads it raises an InputError, which stops the build.
version: 2
models:
  - name: int_row_checks
    description: An invalid cell, a duplicate id, or a response label that is unclear or contradicted.
  - name: int_sample_checks
    description: A reason why the history, or one of its treatment arms, is too small to train on.
    columns:
      - name: priority
        description: >
          Of the problems that have a priority, only those with the lowest value are shown, because
          they cause the others. A problem with no priority is always shown.
  - name: int_campaign_checks
    description: An unknown campaign, an ambiguous calendar date, or an outcome window that is still open.
  - name: int_key_checks
    description: A table whose keys evidently fail to match.
  - name: int_feature_checks
    description: A used column that is missing or invalid in the audience, or the absence of any feature.
  - name: int_offer_checks
    description: A price with no past offer, or a tested offer with no price.
  - name: int_note_codes
    description: A row of the mart `notes`, before it is formatted.
