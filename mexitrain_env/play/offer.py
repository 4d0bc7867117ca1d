"""The former name of `registry`, until the terminal imports that."""

from .registry import MAX_QUEUE, Registry, built_in_name, default_name, title_of

__all__ = ["MAX_QUEUE", "Registry", "built_in_name", "default_name", "title_of"]
