version: 2
models:
  - name: int_contact_problems
    description: A fault in the ids, the outcomes, the arms or the dates. Any row stops the build.
  - name: int_key_matches
    description: 'A table that is matched by a key: a join, the log or the suppression file.'
  - name: int_key_problems
    description: A table whose keys evidently fail to match. Any row stops the build.
  - name: int_feature_problems
    description: A used column that the audience lacks or cannot give. Any row stops the build.
  - name: int_offer_problems
    description: A price with no offer, or an offer with no price.
