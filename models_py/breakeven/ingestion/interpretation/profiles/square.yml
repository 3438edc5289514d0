system: Square
sources:
  # Square: `Net Sales` excludes tax, tips and partial refunds; `Total Collected` includes tax and tips.
  - https://squareup.com/help/au/en/article/5200-square-glossary
  # Third party: the headers, the statuses, and the negative amounts of a refund's row.
  - github.com/ksfraser/FA_ImportSquareUp, includes/transactions-2024-08-24-2024-08-25.csv
  - github.com/socrtwo/Schola, samples/transactions-sample.csv
exports:
  - name: transactions
    headers: [Net Sales, Total Collected, Transaction ID|Payment ID|Event Type]
    is_shop: true
    transactions:
      id: Customer ID
      date: Date
      amount: Net Sales
      order: Transaction ID
      refund: Partial Refunds
      other_amounts:
        Gross Sales: ignore
        Discounts: ignore
        Service Charges: ignore
        Gift Card Sales: ignore
        Tax: ignore
        Tip: ignore
        Unattributed Tips: ignore
        Total Collected: ignore
        Card: ignore
        Cash: ignore
        Cash App: ignore
        Square Gift Card: ignore
        Other Tender: ignore
        Fees: ignore
        Third Party Fees: ignore
        Fee Fixed Rate: ignore
        Fee Percentage Rate: ignore
        Free Processing Applied: ignore
        Net Total: ignore
      statuses:
        # A refund's row is below zero, so counting it subtracts it.
        Event Type: {Payment: count, Refund: count}
        Transaction Status: {Complete: count}
        Other Tender Type: &unrelated {(blank): count, (other): count}
        Refund Reason: *unrelated
