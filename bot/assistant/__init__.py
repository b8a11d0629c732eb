"""From a person's words to commands."""
