"""The journal added up: one pass over authenticated entries, for reports and for the books."""
