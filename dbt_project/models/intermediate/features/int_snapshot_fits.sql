{% set recipe = get_recipe() %}
{% set undated_sources = ['history'] + recipe.joins | rejectattr('date_column')
    | rejectattr('dated_by') | map(attribute='source') | list %}
{% set sources = undated_sources
    + recipe.joins | selectattr('is_point_in_time') | map(attribute='source') | list %}
{% set features = get_rows(ref('int_feature_definitions'), "kind <> 'date'")
    | selectattr('source', 'in', sources if recipe.log else []) | list %}
{% set predictor_sets = [
    ['first_date'], ['last_date'], ['first_amount'], ['last_amount'], ['greatest_amount'],
    ['mean_amount'], ['gift_count'], ['total'], ['one_off_total'], ['total_365_days'],
    ['total_730_days'], ['total_this_year'], ['total_last_year'], ['regular_count'],
    ['response_count'], ['response_rate'], ['last_response_date'],
    ['last_date', 'first_date'], ['last_date', 'gift_count'], ['last_date', 'total'],
    ['last_date', 'greatest_amount'], ['first_date', 'gift_count'], ['first_date', 'total'],
    ['last_date', 'gift_count', 'total'], ['last_date', 'gift_count', 'mean_amount'],
    ['last_date', 'one_off_count', 'one_off_total'],
    ['last_date', 'count_730_days', 'greatest_amount'],
] %}

-- Each feature of an undated table is regressed on binned aggregates of the logs twice: as of their
-- end, and as of a past contact. docs/methods.md gives the reasons. So is each feature of a
-- point-in-time table, whose earlier rows may have been filled with current values.
with orders as (
    select * from {{ ref('int_orders') }}
    where amount > 0 and {{ 'true' if features else 'false' }}
),

first_orders as (
    select
        id,
        min(order_date) as first_date
    from orders
    group by id
),

-- Each person's median contact after their first gift, so that both snapshots know some giving.
people as (
    select
        contacts.id,
        contacts.contact_key,
        contacts.as_of_date
    from {{ ref('int_contacts') }} as contacts
    inner join first_orders
        on contacts.id = first_orders.id and contacts.as_of_date > first_orders.first_date
    where contacts.role = 'history'
    qualify
        row_number() over (
            partition by contacts.id order by contacts.as_of_date, contacts.contact_key
        ) = (count(*) over (partition by contacts.id) + 1) // 2
    order by {{ hash_uniform('contacts.id') }}, contacts.id
    limit 10000
),

sample_size as (
    select count(*) as person_count from people
),

log_dates as (
    select max(order_date) as end_date from orders
),

snapshots as (
    select
        people.id,
        periods.is_current,
        if(periods.is_current, log_dates.end_date + 1, people.as_of_date) as snapshot_date,
        log_dates.end_date
    from people
    cross join (values (false), (true)) as periods (is_current)
    cross join log_dates
),

earlier_orders as (
    select
        snapshots.id,
        snapshots.is_current,
        orders.order_date,
        orders.amount,
        orders.is_regular,
        snapshots.snapshot_date - orders.order_date as age_days,
        year(snapshots.end_date) - year(orders.order_date) as years_ago
    from snapshots
    inner join orders on snapshots.id = orders.id and snapshots.snapshot_date > orders.order_date
),

giving as (
    select
        id,
        is_current,
        min(order_date) as first_date,
        max(order_date) as last_date,
        arg_min(amount, (order_date, amount)) as first_amount,
        arg_max(amount, (order_date, amount)) as last_amount,
        max(amount) as greatest_amount,
        count(*) as gift_count,
        sum(amount) as total,
        total / gift_count as mean_amount,
        count_if(not is_regular) as one_off_count,
        sum(amount) filter (where not is_regular) as one_off_total,
        count_if(is_regular and age_days <= 100) as regular_count,
        count_if(age_days <= 730) as count_730_days,
        sum(amount) filter (where age_days <= 365) as total_365_days,
        sum(amount) filter (where age_days <= 730) as total_730_days,
        sum(amount) filter (where years_ago = 0) as total_this_year,
        sum(amount) filter (where years_ago = 1) as total_last_year
    from earlier_orders
    group by id, is_current
),

responses as (
    select
        snapshots.id,
        snapshots.is_current,
        count(*) filter (where contacts.answered_on < snapshots.snapshot_date) as response_count,
        response_count / count(*) as response_rate,
        max(contacts.answered_on) filter (where contacts.answered_on < snapshots.snapshot_date)
            as last_response_date
    from snapshots
    inner join {{ ref('int_past_contacts') }} as contacts
        on snapshots.id = contacts.id and snapshots.snapshot_date > contacts.contact_date
    where not contacts.is_control
    group by snapshots.id, snapshots.is_current
),

ranks as (
    select
        {% for name in predictor_sets | sum(start=[]) | unique %}
            percent_rank() over (partition by giving.is_current order by {{ name }} nulls first)
                as {{ name }}_rank,
        {% endfor %}
        giving.id,
        giving.is_current
    from giving
    left join responses on giving.id = responses.id and giving.is_current = responses.is_current
),

-- A fit is one predictor set in one snapshot. Its grid has one cell for every ten people.
cell_members as (
    select
        ranks.id,
        ranks.is_current,
        unnest(range({{ predictor_sets | length }})) as set_index,
        unnest([
            {% for names in predictor_sets %}
                hash(
                    {% for name in names %}
                        floor(
                            ranks.{{ name }}_rank
                            * (sample_size.person_count / 10) ** (1 / {{ names | length }})
                        ){{ ',' if not loop.last }}
                    {% endfor %}
                ),
            {% endfor %}
        ]) as cell
    from ranks
    cross join sample_size
),

cells as (
    select
        *,
        count(*) over (partition by is_current, set_index, cell) as cell_size
    from cell_members
),

fits as (
    select
        is_current,
        set_index,
        count_if(cell_size = 1) as singleton_count
    from cells
    group by is_current, set_index
),

feature_values as (
    select
        people.id,
        unnest({{ features | map(attribute='kind') | list }}::varchar[]) = 'number' as is_number,
        {{ list_unpivoted_columns(features, 'feature_value') }}
    from people
    inner join {{ ref('int_candidate_features') }} as candidates
        on people.contact_key = candidates.__key
),

-- A target is a number's rank, or a category's indicator, whose zeros have no row. Categories of
-- under 30 people are too noisy to test.
targets as (
    select
        id,
        position,
        dense_rank() over (order by position, if(is_number, null, feature_value)) as target_key,
        if(
            is_number,
            percent_rank() over (
                partition by position order by try_cast(feature_value as double) nulls first
            ),
            1
        ) as target
    from feature_values
    qualify count(*) over (partition by position, if(is_number, null, feature_value)) >= 30
),

target_totals as (
    select
        targets.target_key,
        targets.position,
        sample_size.person_count,
        sum(targets.target) / sample_size.person_count as mean_target,
        sum(targets.target ** 2) - sample_size.person_count * mean_target ** 2 as total_squares
    from targets
    cross join sample_size
    group by targets.target_key, targets.position, sample_size.person_count
),

cell_totals as (
    select
        targets.target_key,
        cells.is_current,
        cells.set_index,
        cells.cell_size,
        sum(targets.target) as target_sum,
        sum(targets.target ** 2) as square_sum
    from targets
    inner join cells on targets.id = cells.id
    group by targets.target_key, cells.is_current, cells.set_index, cells.cell, cells.cell_size
),

-- A cell adds its size times its unbiased variance. A singleton is predicted by the overall mean.
residuals as (
    select
        totals.target_key,
        totals.position,
        totals.person_count,
        fits.is_current,
        (
            sum(if(
                cell_totals.cell_size = 1,
                cell_totals.square_sum - 2 * cell_totals.target_sum * totals.mean_target,
                (cell_totals.cell_size * cell_totals.square_sum - cell_totals.target_sum ** 2)
                / (cell_totals.cell_size - 1)
            ))
            + any_value(fits.singleton_count * totals.mean_target ** 2)
        ) / any_value(totals.total_squares) as unexplained_share
    from cell_totals
    inner join target_totals as totals on cell_totals.target_key = totals.target_key
    inner join fits
        on cell_totals.is_current = fits.is_current and cell_totals.set_index = fits.set_index
    where totals.total_squares > 0
    group by
        totals.target_key, totals.position, totals.person_count, fits.is_current, fits.set_index
)

select
    position,
    person_count,
    -- Rounding hides the order in which threads add doubles.
    round(min(unexplained_share) filter (where is_current), 6) as current_error,
    round(min(unexplained_share) filter (where not is_current), 6) as past_error
from residuals
group by target_key, position, person_count
