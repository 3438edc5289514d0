name: charity
version: "1.0"
profile: charity

flags:
  send_anonymous_usage_stats: false

vars:
  # The keys of campaign.yml. Any file can be a `ref` or a `source`.
  breakeven:
    name: November appeal
    transactions:
      {file: "ref('stg_gifts')", id: donor_id, date: gift_date, amount: amount, campaign: appeal}
    contacts: {file: "ref('stg_contacts')", id: donor_id, date: mailed_date, campaign: appeal}
    joins:
      - {name: donor, file: "ref('stg_donors')", key: donor_id}
    suppress: "source('crm', 'opted_out')"
    as_of: {audience: 2026-11-10}
    cost: 0.85
    models: [cart]

models:
  charity:
    marts:
      +materialized: table
      +persist_docs: {relation: true, columns: true}
