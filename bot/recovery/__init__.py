"""Pausing, backing up and restoring."""
