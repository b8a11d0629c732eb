"""Search, ranking, quotes, orders and tracking."""
