"""Comparing the ledger with the providers, or with a statement. Nothing here writes to it."""
