from .config import load_recipe  # noqa: F401
