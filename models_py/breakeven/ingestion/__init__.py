"""Load and profile the input files, infer their rules, and write dbt's sources."""
