"""After the order: tracking, cancelling, receiving, returns and claims."""
