"""The game as numbers: actions, observations, move features and rewards."""
