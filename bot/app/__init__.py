"""Start-up: wiring the parts together and running them."""
