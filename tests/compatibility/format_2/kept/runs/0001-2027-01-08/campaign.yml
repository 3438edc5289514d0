name: November appeal
transactions: {file: gifts.parquet, id: Donor ID, date: Gift Date, amount: Amount, campaign: Appeal}
contacts: {file: appeals.parquet, id: Donor ID, date: Date Mailed, campaign: Appeal, offer: Package}
joins: [{name: donor, file: donors.parquet, key: Donor ID}]
as_of: {audience: 2026-11-10}
cost: {Card: 0.5, Pack: 1.5}
later_value: 2 years
control_share: 0.15
models: [auto]
evaluation: {folds: 2}
output: kept
