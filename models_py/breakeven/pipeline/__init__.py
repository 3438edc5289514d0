"""Run the dbt project: the runner, the workspace, change detection and the output files."""
