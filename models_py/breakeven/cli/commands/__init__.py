"""A module for each command. `breakeven.cli` imports only the one that is called."""
