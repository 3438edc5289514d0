version: 2

models:
  - name: revenue_by_year
    description: >-
      A fiscal year of the log, with the totals of `gifts`. It counts all money received, less
      refunds, and before `margin` or any cost. Empty without a log.
    config: {meta: {documented: true}}
    columns:
      - &fiscal_year_start
        name: fiscal_year_start
        description: The first day of the fiscal year, by the campaign's `fiscal_year_start`.
      - &is_partial
        name: is_partial
        description: >-
          Whether the log starts or ends within the year, which then compares with no other. An edge
          may lack as many days as the year's longest spell with no gift, up to seven.
      - name: first_gift_date
        description: The date of the year's earliest row.
      - name: last_gift_date
        description: The date of the year's latest row.
      - name: amount
        description: "`one_off_amount` plus `recurring_amount`."
      - name: one_off_amount
        description: The total of the gifts that are not recurring.
      - name: recurring_amount
        description: The total of the recurring payments.
      - &exceptional_amount
        name: exceptional_amount
        description: The part of `amount` that came from exceptional gifts.
      - name: anonymous_amount
        description: >-
          The part of `amount` that has no id, or a shared one. `retention` and `cohort_value` leave
          it out.
      - name: refund_amount
        description: >-
          The total of the rows below zero, which `amount` includes. A refund counts in the year of
          its own row.
      - name: one_off_payers
        description: The number of people who made a one-off gift.
      - name: recurring_payers
        description: The number of people who made a recurring payment.

  - name: retention
    description: >-
      A fiscal year of the log, with its donors in the classes of the Fundraising Effectiveness
      Project. A donor is somebody whose `gifts` of the year add up to more than zero. A figure that
      the log is too short to give is null. In a partial last year, the figures are those so far.
      Empty without a log.
    config: {meta: {documented: true}}
    columns:
      - *fiscal_year_start
      - *is_partial
      - name: donors
        description: The number of donors, which is the sum of the next five columns.
      - name: new_donors
        description: >-
          Donors in no earlier year of the log. Null unless the log has the whole year before.
          Somebody who last gave before the log starts still counts as new.
      - name: second_year_donors
        description: Donors who were new last year, also called new retained donors.
      - name: multi_year_donors
        description: >-
          Donors who gave last year and were not new then, also called repeat retained donors.
      - name: reactivated_donors
        description: Donors who gave in an earlier year but not last year, also called recaptured.
      - name: unclassified_donors
        description: The donors of the classes that are null, in the log's first years.
      - name: retained_donors
        description: >-
          Last year's donors who gave again. Null unless the log has the whole of last year.
      - name: lapsed_donors
        description: Last year's donors who did not give again.
      - name: retention_rate
        description: "`retained_donors` / last year's `donors`."
      - name: second_year_rate
        description: "`second_year_donors` / last year's `new_donors`: new donor retention."
      - name: multi_year_rate
        description: >-
          `multi_year_donors` / last year's donors who were not new: repeat donor retention.
      - name: reactivation_rate
        description: >-
          `reactivated_donors` / everybody who gave in an earlier year of the log, but not last year.

  - name: cohort_value
    description: >-
      A cohort and a fiscal year, from its recruitment to the log's end. A cohort is the people with
      one year and source of recruitment in `people`. A contact or a refund of somebody who is not
      yet recruited counts for the cohort of its own year and code, so a cohort bears the cost of
      the prospects who did not give. Contacts before the log's first year or after its end are left
      out. Empty without a log.
    config: {meta: {documented: true}}
    columns:
      - name: recruitment_year_start
        description: The first day of the fiscal year of recruitment.
      - name: source
        description: The cohort's `recruitment_source` in `people`. Null for those with none.
      - *fiscal_year_start
      - name: years_since_recruitment
        description: The number of fiscal years since recruitment, from 0.
      - *is_partial
      - name: is_new_known
        description: >-
          Whether the log has the whole year before recruitment. If not, the cohort also holds
          established donors, under the code of their first gift in the log.
      - name: donors
        description: The number of people recruited, which is the same in each of the cohort's rows.
      - name: amount
        description: The cohort's one-off and recurring gifts in the year, less refunds.
      - *exceptional_amount
      - name: contacts
        description: The cohort's contacts in the year, in the contact log and in reconciled runs.
      - name: contacts_without_cost
        description: The number of those that have no recorded cost, and so cost nothing here.
      - name: cost
        description: >-
          The recorded cost of those contacts. No other cost is known, such as an agency's fee or a
          mailing before the contact log starts.
      - name: net
        description: Margin x amount - cost.
      - name: cumulative_net
        description: The total of `net` from recruitment to this year, with no discounting.
      - name: cumulative_net_per_donor
        description: "`cumulative_net` / `donors`. Null if nobody was recruited."

  - name: gifts
    description: >-
      A row of the log that counts as money received or refunded, in the campaign's currency. Failed,
      pledged, repeated and filtered rows are left out, as `transaction_summary` shows. Exceptional
      and anonymous gifts, which no model learns from, are here in full. Empty without a log.
    config: {meta: {documented: true}}
    columns:
      - name: id
        description: The person's id, as text. Null if the row has none, or a shared one.
      - name: gift_date
        description: The row's date.
      - *fiscal_year_start
      - name: amount
        description: The amount, which is below zero for a refund.
      - name: campaign_code
        description: >-
          The row's `transactions.campaign`, in upper case. A one-off gift with none has the code of
          the contact to which it is attributed, if any.
      - name: is_recurring
        description: >-
          Whether it is a regular payment, by its status or its timing. A first payment under the
          code of a contact is a response to that contact, and counts as one-off.
      - name: is_exceptional
        description: Whether it is an exceptional gift.

  - name: people
    description: >-
      A person who is in the audience or in `gifts`. The carried columns follow these, under their
      names in `contact_list`, and are null outside the audience. A name that is taken, in any
      letter case, is numbered, as in `Household_2`.
    config: {meta: {documented: true}}
    columns:
      - name: id
        description: The person's id, as text.
      - name: contact_key
        description: The row of `contacts`. Null outside the audience.
      - name: household
        description: The person's value of the campaign's `household`. Null outside the audience.
      - name: suppression_reason
        description: >-
          Why the person must not be contacted. Outside the audience it is null, and says nothing of
          consent.
      - name: recruitment_date
        description: >-
          The date of the first gift in the log, among the fiscal years in which the person's gifts
          add up to more than zero.
      - name: recruitment_source
        description: >-
          The `campaign_code` of that gift or, of several on that day, of the largest that has one.
      - name: last_gift_date
        description: The date of the last gift in those years.
      - name: total_amount
        description: The total of the person's `gifts`. Null if there are none.
