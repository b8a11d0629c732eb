"""Accounts, budgets, and the entries that post to them."""
