"""Block Kit, as pure functions of stored state."""
