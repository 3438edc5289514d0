# Loan risk from a bank's separate tables, each loan as of its own date.
# The data is the PKDD'99 financial set, by Petr Berka and Marta Sochorova.
# With its files in $BREAKEVEN_DATA/berka, run:
#   mkdir -p demo/loans
#   cp -R "$BREAKEVEN_DATA/berka" examples/berka.yml demo/loans
#   breakeven run demo/loans/berka.yml
history: berka/loan.asc
id: loan_id
response: status
positive: [B, D]
as_of: {history: date}
joins:
  - {name: account, file: berka/account.asc, key: account_id, date: date}
  - {name: district, file: berka/district.asc, key: A1, to: account.district_id}
  - {name: order, file: berka/order.asc, key: account_id}
  - {name: disp, file: berka/disp.asc, key: account_id}
  - {name: client, file: berka/client.asc, key: client_id, to: disp.client_id}
  - {name: card, file: berka/card.asc, key: disp_id, to: disp.disp_id, date: issued}
