breakeven:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('BREAKEVEN_WAREHOUSE', 'warehouse.duckdb') }}"
      # DuckDB and the fits each use every core already.
      threads: 1
      config_options:
        autoinstall_known_extensions: false
