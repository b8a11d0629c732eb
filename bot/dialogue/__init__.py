"""Text to a typed request. The only code that calls a model."""
