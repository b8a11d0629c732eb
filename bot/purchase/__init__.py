"""The life of a purchase: its states, its approval policy and its durable jobs."""
