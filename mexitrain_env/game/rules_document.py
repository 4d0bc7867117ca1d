"""The rules, as a part of a recipe, a record, a view or a request."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from pydantic import model_serializer, model_validator

from ..core.declarations import PRESETS
from .rule_fields import RuleFields
from .rules import Rules, rules_with


class RulesDocument(RuleFields):
    """The size of the table and the optional rules."""

    @model_validator(mode="wrap")
    @classmethod
    def _spell_out_presets(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        """So that two documents that mean the same rules are equal, and are stored alike."""
        document = validate(data)
        rules, given = document.to_rules(), document.given()
        if given.keys().isdisjoint(PRESETS):
            return document
        return validate({name: getattr(rules, name) for name in {*given, *rules.switches} - {*PRESETS}})

    @model_serializer(mode="wrap")
    def _as_rules_write_it(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        written = self.to_rules().to_dict()
        return {name: value for name, value in dump(self).items() if name in written}

    def to_rules(self) -> Rules:
        return rules_with(None, **self.given())
