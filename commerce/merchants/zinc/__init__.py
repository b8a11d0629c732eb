"""Zinc: one API for ordering from Amazon and Walmart."""
