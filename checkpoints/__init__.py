"""The shipped rivals."""
