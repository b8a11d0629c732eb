"""Amounts, carts and intents, and their one byte form."""
