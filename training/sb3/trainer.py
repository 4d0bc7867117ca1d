from ..sb3_trainer import build_model  # noqa: F401
