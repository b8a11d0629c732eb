"""The built-in reader: text to a typed request, by rules."""
