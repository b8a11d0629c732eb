"""Money, intents and the signed journal."""
