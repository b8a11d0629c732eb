"""Receipts, quotes and invoices, read offline for the few facts that a purchase needs."""
