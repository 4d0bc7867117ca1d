"""The `mexitrain` command."""
