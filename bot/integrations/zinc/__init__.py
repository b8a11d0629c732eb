"""Zinc: Amazon and Walmart in the US, and the company's prepaid balance there."""
