"""Changing what a source says of a token: its name, colour, role and relationships."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.token_mentions import Mention, object_field
from pxl.language.values import token_name
from pxl.language.writer import color_text, relationship_fields
from pxl.semantics.palette import Palette, Relationship


def colors_field(owner: Node) -> str:
    """Return the field that holds the colours of a palette, or of a sprite or variant that lists its own."""
    return "colors" if owner["type"] == "palette" else "palette"


def token_keys(node: Node) -> dict[str, str]:
    """Map each token to its key in this object, which may have braces. A key that begins with "--" is a variable."""
    return {token_name(key): key for key in node if not key.startswith("--")}


def put_entries(editor: Editor, owner: Node, field: str, values: Mapping[str, Any]) -> None:
    """Write values by token into a table such as `roles`. The table is added if `owner` lacks it."""
    node = owner.get(field)
    if isinstance(node, Node):
        keys = token_keys(node)
        for token, value in values.items():
            editor.put(node, keys.get(token, token), value)
    elif values:
        editor.put(owner, field, dict(values))


def remove_entry(editor: Editor, owner: Node, field: str, token: str) -> None:
    if key := token_keys(object_field(owner, field)).get(token):
        editor.remove(owner[field], key)


def put_links(editor: Editor, owner: Node, links: Mapping[str, Sequence[Relationship]], *, overrides: bool) -> None:
    """Replace each token's relationships. With `overrides`, an empty list is written too, to cancel a palette's."""
    fields: dict[str, Any] = {}
    for token, token_links in links.items():
        if token_links:
            fields |= relationship_fields(token_links)
        elif overrides:
            fields[token] = []
        else:
            remove_entry(editor, owner, "relationships", token)
    put_entries(editor, owner, "relationships", fields)


def put_additions(editor: Editor, owner: Node, old: Palette, new: Palette) -> list[str]:
    """Write the tokens that a palette has gained, and the colours that have changed. Returns those tokens."""
    colors = {name: color_text(color) for name, color in new.colors.items() if old.colors.get(name) != color}
    put_entries(editor, owner, colors_field(owner), colors)
    if old.roles:  # Roles and relationships are written only for a palette that already has roles.
        added = [name for name in colors if name not in old.colors]
        put_entries(editor, owner, "roles", {name: new.roles[name] for name in added if name in new.roles})
        links = {link.subject: [link] for link in new.derivations if link.subject in added}
        put_links(editor, owner, links, overrides=False)
    return list(colors)


def ramp_members(owner: Node, palette: Palette) -> dict[str, list[str]]:
    """Return the tokens that each key of `ramps` makes. The palette gives those tokens the span of that key."""
    ramps = object_field(owner, "ramps")
    return {key: [token for token, span in palette.color_spans.items() if span == ramps.key_span(key)] for key in ramps}


def computed_tokens(owner: Node, palette: Palette) -> set[str]:
    """Return the tokens whose colour, role and parent come from a ramp or from a derived colour."""
    colors = object_field(owner, colors_field(owner))
    derived = {token for token, key in token_keys(colors).items() if isinstance(colors[key], Node)}
    return derived | {token for members in ramp_members(owner, palette).values() for token in members}


def spell_out(editor: Editor, owner: Node, palette: Palette, tokens: Collection[str]) -> None:
    """Write these tokens as plain colours from `palette`, with the roles and parents that were computed for them.

    A ramp that makes any of the tokens is removed, and all of its tokens are written out too.
    """
    all_ramps = ramp_members(owner, palette)
    removed_ramps = {key: members for key, members in all_ramps.items() if set(members) & set(tokens)}
    if removed_ramps and removed_ramps == all_ramps:
        editor.remove(owner, "ramps")
    else:
        for key in removed_ramps:
            editor.remove(owner["ramps"], key)
    wanted = set(tokens) | {token for members in removed_ramps.values() for token in members}
    colors = {token: color_text(color) for token, color in palette.colors.items() if token in wanted}
    put_entries(editor, owner, colors_field(owner), colors)
    if owner["type"] == "variant":  # A variant has no roles or relationships of its own.
        return
    computed = wanted & computed_tokens(owner, palette)
    roles = {token: role for token, role in palette.roles.items() if token in computed}
    links = relationship_fields([link for link in palette.relationships if link.subject in computed])
    for field, values in (("roles", roles), ("relationships", links)):
        # A sprite's own roles and relationships override the computed ones, so they are left as they are.
        overridden = token_keys(object_field(owner, field)) if owner["type"] != "palette" else {}
        put_entries(editor, owner, field, {token: value for token, value in values.items() if token not in overridden})


def rename_mentions(
    editor: Editor, mentions: Iterable[Mention], names: Mapping[str, str], taken: Collection[str]
) -> None:
    """Give each mentioned token its new name from `names`.

    A region that is named after its token is renamed too. If the new name is `taken`, it gets a `token` field instead.
    """
    mentions = [mention for mention in mentions if mention.token in names]
    region_names = {mention.token for mention in mentions if mention.use == "region"}
    for mention in mentions:
        new_name = names[mention.token]
        new_text = mention.before + new_name + mention.after
        region_keeps_name = mention.token in region_names and new_name in taken
        means_region = mention.use in ("region", "shape")
        key_place = mention.member  # The object and the key, if the mention is a key. For a value, it is None.
        if means_region and region_keeps_name:
            if key_place:  # Only the region's own key is edited. References from other regions stay as they are.
                node, key = key_place
                if isinstance(node[key], Node):
                    editor.put(node[key], "token", new_name)
        elif key_place:
            node, key = key_place
            editor.rename(node, key, new_text)
        else:
            editor.put_text(mention.span, new_text)
