"""Reading state rules: what becomes of a sprite's tokens in a state such as `.damaged`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pxl.color.filters import read_filters
from pxl.diagnostics import PxlError, Span, did_you_mean, listed, quoted
from pxl.language import values
from pxl.language.css_transforms import read_steps
from pxl.language.nodes import Node
from pxl.language.values import Reader, reference, token_name
from pxl.semantics.palette import Role, Token

SELECTOR_PART = re.compile(
    r"""\s*(?:\.(?P<state>[\w-]+)"""
    r"""|\[\s*(?P<field>token|role)\s*(?:(?P<operator>\*?=)\s*["']?(?P<value>[^\]"']+)["']?\s*)?\])"""
)
FIELDS = ("type", "name", "rules", "metadata")
RULE_FIELDS = ("selector", "apply")
EFFECTS = {
    "color": reference,
    "visible": values.flag,
    "z": values.number,
    "opacity": values.fraction,
    "filter": lambda node, key: read_filters(values.text(node, key)),
    "transform": lambda node, key: read_steps(values.text(node, key)),
}


class Test(NamedTuple):
    field: str  # "token" or "role".
    operator: str  # "=" for equals, "*=" for contains, or "" (with an empty value) to accept anything.
    value: str

    def passes(self, token: Token) -> bool:
        actual = token.name if self.field == "token" else token.role
        if actual is None:  # The token has no role.
            return False
        return actual == self.value if self.operator == "=" else self.value in actual


class StateRule(NamedTuple):
    states: Sequence[str]
    tests: Sequence[Test]
    effects: Mapping[str, Any]
    span: Span

    def selects(self, token: Token, states: Collection[str]) -> bool:
        return all(state in states for state in self.states) and all(test.passes(token) for test in self.tests)


@dataclass
class StateRulesDef:
    name: str
    span: Span
    rules: Sequence[StateRule]


def read_state_rules(node: Node, name: str, reader: Reader) -> StateRulesDef:
    reader.expect_only(node, FIELDS, "a set of state rules")
    values.require(node, f"state rules {quoted(name)}", examples={"rules": '{ ".hurt [role=fill]": { color: "red" } }'})
    rules = []
    written = node["rules"]
    if isinstance(written, Node):  # The rules are either { selector: effects } or [{ selector, apply }].
        for selector in written:
            with reader.catching(written, selector):
                rules.append(_rule(selector, written.key_span(selector), values.mapping(written, selector), reader))
    else:
        for rule in values.mappings(node, "rules"):
            reader.expect_only(rule, RULE_FIELDS, "a state rule")
            values.require(
                rule, "this state rule", examples={"selector": '".hurt [role=fill]"', "apply": '{ color: "red" }'}
            )
            with reader.catching(rule, "selector"):
                selector, span = reference(rule, "selector")
                rules.append(_rule(selector, span, values.mapping(rule, "apply"), reader))
    return StateRulesDef(name, values.head_span(node), rules)


def _rule(selector: str, span: Span, written: Node, reader: Reader) -> StateRule:
    """Read a selector into its states and its tests of tokens, and read the effects that `written` holds."""
    states, tests = [], []
    position = 0
    while position < len(selector.rstrip()):
        clause = SELECTOR_PART.match(selector, position)
        if not clause:
            advice = "write parts such as .hurt, [token=eye], [token*=skin] or [role=fill]"
            raise PxlError(f"cannot read the selector {quoted(selector[position:].strip())}", advice, span=span)
        position = clause.end()
        if clause["state"]:
            states.append(clause["state"])
            continue
        value = (clause["value"] or "").strip()
        test = Test(clause["field"], clause["operator"] or "", token_name(value))
        names_one_role = test.field == "role" and test.operator == "="
        if names_one_role and test.value not in list(Role):
            advice = did_you_mean(test.value, Role) or f"use one of {listed(Role)}"
            raise PxlError(f"there is no role {quoted(test.value)}", advice, span=span)
        tests.append(test)
    reader.expect_only(written, EFFECTS, "a state rule", unsupported=["animation"])
    effects = {key: reader.optional(written, key, read) for key, read in EFFECTS.items()}
    given_effects = {key: effect for key, effect in effects.items() if effect is not None}
    return StateRule(states, tests, given_effects, span)
