"""The rules' keys in a document, each checked by itself. `RulesDocument` also checks them together."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field, create_model

from ..core.declarations import PRESETS, RULES, SWITCHES, Rule
from ..schema import Count, Document, Switch


def _field(name: str, rule: Rule) -> tuple[Any, Any]:
    kind = Switch if name in SWITCHES else Count | None if rule.default is None else Count
    return kind, Field(rule.default, description=rule.help)


def _preset(switches: tuple[str, ...]) -> tuple[Any, Any]:
    return Switch, Field(False, description=f"Turns on those not given of: {', '.join(switches)}.")


if TYPE_CHECKING:

    class _Declared(Document):
        def __getattr__(self, name: str) -> Any: ...

else:
    _Declared = create_model(
        "_Declared",
        __base__=Document,
        **{name: _field(name, rule) for name, rule in RULES.items()},
        **{name: _preset(switches) for name, switches in PRESETS.items()},
    )


class RuleFields(_Declared):
    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}
