"""The rules as a part of a larger document: a recipe, a record, a view or a request."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from pydantic import model_serializer, model_validator

from .rules import PRESETS, Rules, rule_fields, rules_with

_RuleFields: Any = rule_fields()


class RulesSchema(_RuleFields):
    """The size of the table and the optional rules."""

    def given(self) -> dict[str, Any]:
        """Return the settings that the document states, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def to_rules(self) -> Rules:
        """Return the rules that the document describes."""
        return rules_with(None, **self.given())

    @model_validator(mode="wrap")
    @classmethod
    def _expand_presets(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        """Check the rules together, and expand any preset so that equal rules compare equal."""
        document = validate(data)
        rules, given = document.to_rules(), document.given()
        if given.keys().isdisjoint(PRESETS):
            return document
        return validate({name: getattr(rules, name) for name in {*given, *rules.switches} - {*PRESETS}})

    @model_serializer(mode="wrap")
    def _write_as_rules_do(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        written = self.to_rules().to_dict()
        return {name: value for name, value in dump(self).items() if name in written}
