"""Playing against the bots: the terminal, the browser and the move service."""
