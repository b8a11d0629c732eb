"""The browser: where it may go, how a page is read and acted on, and what is kept of it."""
