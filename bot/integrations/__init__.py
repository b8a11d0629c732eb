"""The outside services, each with its wiring, jobs, routes, checks and accounts."""
