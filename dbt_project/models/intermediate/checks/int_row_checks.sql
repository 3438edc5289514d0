{# The limit that config/parsers.py puts on a price in campaign.yml. #}
{% set max_price = '1e11' %}

with contacts as (
    select * from {{ ref('int_contacts') }}
),

labels as (
    select * from {{ ref('int_response_labels') }}
),

files as (
    select * from {{ ref('stg_files') }}
),

history_file as (
    select arg_min(file, source) as file from files
    where source in ('history', 'transactions')
),

column_roles as (
    select
        source,
        file,
        column_name,
        unnest(roles) as column_role
    from {{ ref('stg_columns') }}
),

invalid_cells as (
    select
        role,
        source_row,
        unnest([
            if(id is null, 'id', null),
            if(as_of_date is null, 'as_of', null),
            if(arm is null, 'treatment', null),
            if(cost between 0 and {{ max_price }}, null, 'cost'),
            if(response_value between 0 and {{ max_price }}, null, 'value'),
            if(abs(later_each) <= {{ max_price }}, null, 'later'),
            if(weight > 0, null, 'weight')
        ]) as column_role
    from contacts
    where source_row is not null
),

-- A role that no column plays is null in every row, which is not a problem.
invalid_columns as (
    select
        column_roles.*,
        min(invalid_cells.source_row) as first_row,
        count(*) as row_count
    from invalid_cells
    inner join column_roles
        on
            invalid_cells.role = column_roles.source
            and invalid_cells.column_role = column_roles.column_role
    group by all
),

-- Contacts that come from a log have no source row.
invalid_logged_costs as (
    select count(*) as contact_count
    from contacts
    where
        role = 'history' and source_row is null and not coalesce(
            cost between 0 and {{ max_price }},
            'cost' not in (select column_roles.column_role from column_roles)
        )
),

duplicate_ids as (
    select
        role,
        id,
        min(source_row) as first_row,
        max(source_row) as last_row
    from contacts
    where source_row is not null and id is not null
    group by role, id, if(role = 'history', as_of_date, null)
    having count(*) > 1
)

select
    case
        when column_role = 'treatment' then 'blank_treatment'
        when column_role = 'later' then 'blank_later_value'
        when column_role = 'weight' then 'invalid_weight'
        when column_role in ('cost', 'value') then 'invalid_amount'
        else 'blank_cell'
    end as code,
    to_json({
        'file': file,
        'column': column_name,
        'role': column_role,
        'row': first_row,
        'row_count': row_count
    }) as parameters
from invalid_columns

union all

select
    'invalid_logged_cost' as code,
    to_json({ 'contact_count': contact_count }) as parameters
from invalid_logged_costs
where contact_count > 0

union all

select
    'duplicate_id' as code,
    to_json({
        'file': files.file,
        'id': arg_min(duplicate_ids.id, duplicate_ids.first_row),
        'first_row': min(duplicate_ids.first_row),
        'last_row': arg_min(duplicate_ids.last_row, duplicate_ids.first_row),
        'id_count': count(*)
    }) as parameters
from duplicate_ids
inner join files on duplicate_ids.role = files.source
group by files.file

union all

select
    'unclear_label' as code,
    to_json({
        'file': history_file.file,
        'response': labels.response,
        'row': min(labels.source_row),
        'label': arg_min(labels.label, labels.source_row)
    }) as parameters
from labels
cross join history_file
where labels.label is not null and labels.is_positive is null
group by history_file.file, labels.response

union all

select
    'amount_without_response' as code,
    to_json({
        'file': history_file.file,
        'response': labels.response,
        'row': min(labels.source_row),
        'row_count': count(*)
    }) as parameters
from labels
inner join contacts on labels.source_row = contacts.source_row and contacts.role = 'history'
cross join history_file
where contacts.actual_amount > 0 and not labels.is_positive
group by history_file.file, labels.response
