"""From wishes to a signed intent."""
