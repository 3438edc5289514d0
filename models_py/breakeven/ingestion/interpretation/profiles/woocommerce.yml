system: WooCommerce
sources:
  # WooCommerce: the statuses, their labels, and that `processing` and `completed` are the paid ones.
  - github.com/woocommerce/woocommerce, plugins/woocommerce/includes/wc-order-functions.php
  - github.com/woocommerce/woocommerce, plugins/woocommerce/src/Enums/OrderStatus.php
  - github.com/woocommerce/woocommerce, plugins/woocommerce/src/Enums/OrderInternalStatus.php
  # Third party, a copy of an order export plugin: the headers, and its default of a row for each item.
  - github.com/Bertrand74/woocommerce-order-export, classes/core/class-wc-order-export-data-extractor-ui.php
  - github.com/Bertrand74/woocommerce-order-export, classes/admin/class-wc-order-export-manage.php
exports:
  - name: orders
    headers: [Order Status, Email (Billing), Order Total Amount]
    is_shop: true
    transactions:
      id: Email (Billing)
      date: Order Date
      amount: Order Total Amount
      order: Order Number|Order ID
      refund: Order Refund Amount
      other_amounts:
        Order Total Tax Amount: subtract
        Order Subtotal Amount: ignore
        Order Shipping Amount: ignore
        Order Shipping Tax Amount: ignore
        Order Total Fee: ignore
        Cart Discount Amount: ignore
      statuses: &statuses
        Order Status:
          Completed: count
          Processing: count
          Pending payment: ignore
          On hold: ignore
          Cancelled: ignore
          Refunded: ignore
          Failed: ignore
          pending: ignore
          on-hold: ignore
          draft: ignore
          auto-draft: ignore
          checkout-draft: ignore
          trash: ignore
          wc-completed: count
          wc-processing: count
          wc-pending: ignore
          wc-on-hold: ignore
          wc-cancelled: ignore
          wc-refunded: ignore
          wc-failed: ignore

  # The plugin repeats an order's totals on the row of each item, so they must not be summed.
  - name: order lines
    headers:
      - Order Status
      - Email (Billing)
      - Order Number|Order ID|Order Date
      - "Item #|Item Name|Item Cost|SKU|Quantity|Order Line Total|Order Line Total (- Refund)"
    is_shop: true
    transactions:
      id: Email (Billing)
      date: Order Date
      amount: Order Line Total (- Refund)
      order: Order Number|Order ID
      other_amounts:
        Item Cost: ignore
        Order Line Total: ignore
        Order Line Total Refunded: ignore
        Order Line Tax: ignore
        Order Total Amount: ignore
        Order Refund Amount: ignore
        Order Total Tax Amount: ignore
        Order Subtotal Amount: ignore
        Order Shipping Amount: ignore
        Cart Discount Amount: ignore
      statuses: *statuses
