"""Budgets, reports, reconciliation and closing the month."""
