transactions:
  file: log.csv
  id: donor
  date: day
  amount: units * price
  where: "status not in ('failed', 'gro\xDF')"
as_of:
  history: '2024-06-01'
  audience: '2024-09-01'
  window: 90 days
cost: 6
margin: 0.9
control_share: 0.2
joins:
- name: person
  file: people.csv
  key: donor
- name: call
  file: calls.csv
  key: donor
  date: day
models:
- auto
evaluation:
  folds: 3
output: kept
