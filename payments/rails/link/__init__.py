"""The Link rail: a person pays from their own wallet."""
