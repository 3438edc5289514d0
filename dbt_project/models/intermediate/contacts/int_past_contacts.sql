{{ join_responses(ref('int_contact_log'), ref('int_attributed_transactions')) }}
where sent.id is not null and sent.contact_date is not null
