"""The merchants, one folder each."""
