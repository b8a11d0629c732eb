"""What finance does from Slack, and what everyone else may see of the books."""
