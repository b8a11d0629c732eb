"""The steps of a pass through a shop. Each confirms its effect before the next begins."""
