{{ config(tags='transient') }}

select {{ quote_literal(format_campaign_source()) }} as source_yaml
