"""The recipe: feature specifications, expressions, text normalization and migrations."""
