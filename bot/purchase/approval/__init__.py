"""Who must approve, and what they decide."""
