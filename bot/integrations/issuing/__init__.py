"""Stripe Issuing: single-use company cards.

The `stripe` SDK is slow to load, so what needs it is imported only once Issuing is on.
"""
