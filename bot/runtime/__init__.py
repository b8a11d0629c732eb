"""Durable jobs, replicas, pacing and metrics."""
