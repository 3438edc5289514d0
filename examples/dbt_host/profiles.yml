charity:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: charity.duckdb
      threads: 4
