"""Web shops that have no API, driven through a browser."""
