"""Slack's side of an order that has been sent."""
