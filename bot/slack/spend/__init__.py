"""Slack's side of money for any vendor."""
