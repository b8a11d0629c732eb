"""Slack: thin listeners, views that are pure functions of state, and delivery."""
