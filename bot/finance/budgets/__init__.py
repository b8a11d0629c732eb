"""Budgets as people type them: at the command line, and in a spreadsheet."""
