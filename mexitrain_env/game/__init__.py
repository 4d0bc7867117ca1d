"""The Python API for one match: `Rules`, `Game` and `View`, with their notation and records."""
