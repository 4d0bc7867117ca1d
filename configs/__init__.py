"""Training recipes, as TOML."""
