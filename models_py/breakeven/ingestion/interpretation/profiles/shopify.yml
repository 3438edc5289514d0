system: Shopify
sources:
  # Shopify: the meaning of each financial status.
  - https://shopify.dev/docs/api/admin-graphql/2023-10/enums/OrderDisplayFinancialStatus
  # Third party: the headers of orders. Only an order's first line has its totals, status and consent.
  - github.com/luistatera/forezia-mock-data, orders_export.csv
  # Third party: the headers and consent values of customers.
  - https://ascendfs.zendesk.com/hc/en-us/articles/26465992706843-Importing-a-Customer-List-via-CSV-File
exports:
  - name: orders
    headers: [Name, Email, Financial Status, Lineitem quantity|Lineitem name|Accepts Marketing]
    is_shop: true
    transactions:
      id: Email
      date: Created at
      amount: Total
      order: Name
      refund: Refunded Amount
      other_amounts:
        Taxes: subtract
        Subtotal: ignore
        Shipping: ignore
        Duties: ignore
        Discount Amount: ignore
        Outstanding Balance: ignore
        Lineitem price: ignore
        Lineitem compare at price: ignore
        Lineitem discount: ignore
        Tax 1 Value: ignore
        Tax 2 Value: ignore
        Tax 3 Value: ignore
        Tax 4 Value: ignore
        Tax 5 Value: ignore
      statuses:
        # `partially_paid` is omitted, because only part of its `Total` was received.
        Financial Status:
          paid: count
          partially_refunded: count
          (blank): count
          refunded: ignore
          authorized: ignore
          pending: ignore
          expired: ignore
          voided: ignore
        Fulfillment Status: &unrelated {(blank): count, (other): count}
        Lineitem fulfillment status: *unrelated
    consent:
      Accepts Marketing:
        channels: [post, email]
        values: {yes: opt_in, no: suppress, (blank): allow}

  - name: customers
    headers: [Accepts Email Marketing, Accepts SMS Marketing|Total Spent|Total Orders]
    consent:
      Accepts Email Marketing:
        channels: [email]
        values: &consent_flag {yes: opt_in, no: suppress}
      Accepts SMS Marketing:
        channels: [sms]
        values: *consent_flag
