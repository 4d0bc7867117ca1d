"""Moved to `policies.weights`."""

from ..policies.weights import rival_from_mlp, rival_from_scorer  # noqa: F401
