"""Play in a browser, and the move service."""
