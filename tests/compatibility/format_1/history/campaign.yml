history: history.csv
audience: audience.csv
id: donor_id
amount: gift
cost: 1.1
as_of:
  history: '2025-04-01'
  audience: '2026-04-01'
control_share: 0.2
models:
- auto
output: kept
