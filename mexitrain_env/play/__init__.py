"""Where people and other programs meet the rivals: the terminal, the browser and the move service."""
