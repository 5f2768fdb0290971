"""Changing what a source says of a token: its name, colour, role and relationships."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.token_mentions import Mention, table
from pxl.language.values import token_name
from pxl.language.writer import color_text, relationship_fields
from pxl.semantics.palette import Palette, Relationship


def colors_field(owner: Node) -> str:
    """The owner of colours is a palette, or a sprite or variant that lists its own."""
    return "colors" if owner["type"] == "palette" else "palette"


def token_keys(node: Node) -> dict[str, str]:
    """How each token is spelt as a key of this object."""
    return {token_name(key): key for key in node if not key.startswith("--")}


def put_entries(editor: Editor, owner: Node, field: str, values: Mapping[str, Any]) -> None:
    """Write into a table by token, such as `roles`, which is made if need be."""
    if isinstance(node := owner.get(field), Node):
        keys = token_keys(node)
        for token, value in values.items():
            editor.put(node, keys.get(token, token), value)
    elif values:
        editor.put(owner, field, dict(values))


def remove_entry(editor: Editor, owner: Node, field: str, token: str) -> None:
    if key := token_keys(table(owner, field)).get(token):
        editor.remove(owner[field], key)


def put_links(editor: Editor, owner: Node, links: Mapping[str, Sequence[Relationship]], *, overrides: bool) -> None:
    """Give each token just these relationships. Where they override a palette's, having none must be written too."""
    fields = relationship_fields([link for own in links.values() for link in own], {})
    for token in links.keys() - fields.keys():
        if overrides:
            fields[token] = []
        else:
            remove_entry(editor, owner, "relationships", token)
    put_entries(editor, owner, "relationships", {token: fields[token] for token in links if token in fields})


def put_additions(editor: Editor, owner: Node, old: Palette, new: Palette) -> list[str]:
    """Write the tokens that a palette has gained, and the colours that have changed. Returns those tokens."""
    colors = {name: color_text(color) for name, color in new.colors.items() if old.colors.get(name) != color}
    put_entries(editor, owner, colors_field(owner), colors)
    if old.roles:
        added = [name for name in colors if name not in old.colors]
        put_entries(editor, owner, "roles", {name: new.roles[name] for name in added if name in new.roles})
        links = {link.subject: [link] for link in new.derivations if link.subject in added}
        put_links(editor, owner, links, overrides=False)
    return list(colors)


def ramp_members(owner: Node, palette: Palette) -> dict[str, list[str]]:
    """The tokens that each key of `ramps` makes."""
    ramps, spans = table(owner, "ramps"), palette.color_spans.items()
    return {key: [token for token, span in spans if span == ramps.key_span(key)] for key in ramps}


def computed_tokens(owner: Node, palette: Palette) -> set[str]:
    """Those whose colour, role and parent come from a ramp or from a step."""
    colors = table(owner, colors_field(owner))
    steps = {token for token, key in token_keys(colors).items() if isinstance(colors[key], Node)}
    return steps.union(*ramp_members(owner, palette).values())


def spell_out(editor: Editor, owner: Node, palette: Palette, tokens: Collection[str]) -> None:
    """Write down all that is computed of these tokens, and of the others of their ramps, with `palette`'s colours."""
    ramps = {key: members for key, members in ramp_members(owner, palette).items() if set(members) & set(tokens)}
    if ramps and len(ramps) == len(owner["ramps"]):
        editor.remove(owner, "ramps")
    else:
        for key in ramps:
            editor.remove(owner["ramps"], key)
    wanted = set(tokens).union(*ramps.values())
    spelt = [token for token in palette.colors if token in wanted]
    put_entries(editor, owner, colors_field(owner), {token: color_text(palette.colors[token]) for token in spelt})
    computed = wanted & computed_tokens(owner, palette)
    roles = {token: role for token, role in palette.roles.items() if token in computed}
    links = relationship_fields([link for link in palette.relationships if link.subject in computed], {})
    for field, values in (("roles", roles), ("relationships", links)):
        # What a sprite says itself counts over its own list of colours.
        own = token_keys(table(owner, field)) if owner["type"] != "palette" else {}
        if owner["type"] != "variant":
            put_entries(editor, owner, field, {token: value for token, value in values.items() if token not in own})


def rename_mentions(
    editor: Editor, mentions: Iterable[Mention], names: Mapping[str, str], taken: Collection[str]
) -> None:
    """A region is renamed with its token, unless the name is among the regions that are `taken`."""
    mentions = [mention for mention in mentions if mention.token in names]
    staying = {one.token for one in mentions if one.use == "region" and names[one.token] in taken}
    for token, use, span, before, after, member in mentions:
        if token in staying and use in ("region", "shape"):
            if member and isinstance(region := member[0][member[1]], Node):
                editor.put(region, "token", names[token])
        elif member:
            editor.rename(*member, before + names[token] + after)
        else:
            editor.put_text(span, before + names[token] + after)
