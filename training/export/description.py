"""What a JavaScript or ONNX export says about the rival in it."""

from __future__ import annotations

from typing import Any

from mexitrain_env.bots.model import Model


def describe(rival: Model) -> dict[str, Any]:
    """The provenance is left out: these files get published, and it can name local paths."""
    return {
        "export_version": 2 if rival.normalizer else 1,  # A host must know that it changes the inputs.
        "architecture": rival.architecture,
        "activation": rival.activation,
        "features": list(rival.features),
        "observation": rival.observation,
        "rules": rival.rules.to_dict(),
        "checksum": rival.checksum,
    }
