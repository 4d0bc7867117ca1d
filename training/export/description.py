"""What a JavaScript or ONNX export says about the rival in it."""

from __future__ import annotations

from typing import Any

from mexitrain_env.bots.rival import Rival

EXPORT_VERSION = 1


def describe(rival: Rival) -> dict[str, Any]:
    """The provenance is left out: these files get published, and it can name local paths."""
    return {
        "export_version": EXPORT_VERSION,
        "architecture": rival.architecture,
        "activation": rival.activation,
        "features": list(rival.features),
        "observation": rival.observation,
        "rules": rival.rules.to_dict(),
        "checksum": rival.checksum,
    }
