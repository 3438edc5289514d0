"""The run store: a record of each run that made a list, and the results reconciled against it."""
