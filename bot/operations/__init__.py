"""Running Earmark as a service: replicas, health and metrics."""
