"""Local stand-ins for every outside service, and the demo's chat page."""
