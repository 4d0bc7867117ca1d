"""Playing, replaying and reviewing a match in a terminal."""
