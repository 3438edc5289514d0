"""The text of the problems and notes that dbt models emit as a code and JSON parameters."""
