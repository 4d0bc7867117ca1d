"""The rules' keys in a document, each checked by itself. `RulesDocument` also checks them together.

The rules, as a part of a recipe, a record, a view or a request.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, create_model, model_serializer, model_validator

from ..core.declarations import PRESETS, RULES, SWITCHES, Rule
from ..schema import Count, Schema, Switch
from .rules import Rules, rules_with


def _field(name: str, rule: Rule) -> tuple[Any, Any]:
    kind = Switch if name in SWITCHES else Count | None if rule.default is None else Count
    return kind, Field(rule.default, description=rule.help)


def _preset(switches: tuple[str, ...]) -> tuple[Any, Any]:
    return Switch, Field(False, description=f"Turns on those not given of: {', '.join(switches)}.")


if TYPE_CHECKING:

    class _Declared(Schema):
        def __getattr__(self, name: str) -> Any: ...

else:
    _Declared = create_model(
        "_Declared",
        __base__=Schema,
        **{name: _field(name, rule) for name, rule in RULES.items()},
        **{name: _preset(switches) for name, switches in PRESETS.items()},
    )


class RuleFields(_Declared):
    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class RulesSchema(RuleFields):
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
