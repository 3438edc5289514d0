"""AUC, proper scoring rules and paired standard errors."""
