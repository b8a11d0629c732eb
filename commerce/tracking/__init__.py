"""Where an order is: the evidence, its timeline, and the claims that it supports."""
