"""Moved to `export_command`."""

from ..export_command import command  # noqa: F401
