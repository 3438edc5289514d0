version: 2

models:
  - name: int_attributed_transactions
    description: >-
      A person's transactions of one day and code, and the one contact to which they are attributed.

  - name: int_audience_details
    description: >-
      A contact of the audience, with its carried columns, suppression reason, household and uniform
      random number. It depends on `int_log_features`, which a suppression rule may read.

  - name: int_baseline_selection
    description: >-
      A contact for which the user's `baseline` rule can be evaluated, and the rule's result.

  - name: int_contact_log
    description: A row of the contact log joined to its calendar, or a person of a reconciled run.

  - name: int_contact_spine
    description: >-
      A past or candidate contact: a person and a date. It holds no outcome, so features built on it
      cannot leak one.

  - name: int_contacts
    description: >-
      A row of `int_contact_spine`, with its arm, cost, weight and outcome. Published as `contacts`.

  - name: int_gift_timing
    description: >-
      A day's count and amount of one series of gifts: in a stratum of contacted or uncontacted
      people, or as credited to a campaign of the history.

  - name: int_modeled_contacts
    description: >-
      A row of `int_contacts`, with an exceptional gift replaced by the donor's usual amount.

  - name: int_past_campaigns
    description: >-
      A campaign of the contact log, with its totals and status. Published as `past_campaigns`.

  - name: int_past_contacts
    description: A past contact, of a complete campaign or not, with the total attributed to it.
    columns:
      - name: id
        description: The person's id, as text.
      - name: code
        description: The campaign's code in upper case, or empty.
      - name: contact_date
        description: The date of the contact.
      - name: cost
        description: The contact's cost, if the files have one.
      - name: offer
        description: The offer that was sent.
      - name: is_control
        description: >-
          Whether the person was in a reconciled run's control group, and so was not contacted.
      - name: campaign
        description: The code, with a date if it is used again or is absent.
      - name: answered_on
        description: The date of the first attributed gift.
      - name: amount
        description: The total attributed amount.

  - name: int_past_offers
    description: >-
      An offer or a treatment arm of the history, with the mean of its cost and that mean's
      variance.

  - name: int_prompted_share
    description: >-
      One row: the revenue that contacts are estimated to cause, as a share of what is credited to
      them, and whether that is simply all revenue in a window.

  - name: int_response_labels
    description: A response cell of the history, as text and as a parsed label.

  - name: int_window_dates
    description: The as-of date of a pseudo-campaign, for a transaction log with no contact log.

  - name: int_unscored_people
    description: A person who objects to profiling, and a rule that says so.
