"""Stripe Issuing: one single-use virtual card for each authorization.

Only `client`, and what imports it, loads the `stripe` SDK.
"""
