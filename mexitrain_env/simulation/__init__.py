"""Many games in arrays, who sits where, and the driver that plays them on."""
