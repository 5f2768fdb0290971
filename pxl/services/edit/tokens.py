"""The edits of one token: its name, colour, role and relationships, and merging it into another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from pxl.color.css import Variables
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.language import token_edits
from pxl.language.layout import Raw
from pxl.language.nodes import text_of
from pxl.language.token_edits import colors_field, put_entries, put_links, remove_entry, token_keys
from pxl.language.token_mentions import object_field
from pxl.language.values import token_name
from pxl.language.writer import color_text
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.relations import shade_step
from pxl.services.edit.draft import Draft, Object


def check_name(name: str) -> None:
    if not name.strip() or name == "_" or name.startswith(("--", "#", "{")) or not name.isprintable():
        raise PxlError(f"{quoted(name)} cannot be the name of a token", 'use letters, digits and "-", as in hair-2')


@dataclass
class TokenEditor:
    """Edits the tokens of `palettes`, each of which is a palette object or a sprite with colours of its own."""

    draft: Draft
    palettes: Sequence[Object]
    sprite: Object | None = None  # Where this sprite overrides a token's role or relationships, the override is edited.

    @property
    def palette(self) -> Palette:
        """The first of the palettes, as it is now."""
        return self.draft.palette(self.palettes[0])

    def palettes_with(self, *tokens: str) -> list[Object]:
        """Return the palettes that have all these tokens, or raise an error if none has."""
        palettes = list(self.palettes)
        for token in tokens:
            known = dict.fromkeys(name for palette in palettes for name in self.draft.palette(palette).colors)
            if token not in known:
                advice = did_you_mean(token, known) or f"there are {listed(known, 12) or 'none'}"
                raise PxlError(f"there is no token {quoted(token)}", advice, rule="unknown_reference")
            palettes = [palette for palette in palettes if token in self.draft.palette(palette).colors]
        return palettes

    def _editable_palettes_with(self, token: str) -> list[Object]:
        palettes = self.palettes_with(token)
        for item in palettes:
            # A sprite's `palette` is a Palette only if its colours are written inside the sprite.
            if item.kind == "sprite" and not isinstance(self.draft.definition(item).palette, Palette):
                message = f"the colours of {quoted(item.name)} are not written in a source file"
                raise PxlError(message, "give it a palette of its own; `pxl palettes export` writes a built-in one")
        return palettes

    def _objects_using(self, token: str) -> list[Object]:
        """Return the objects that may name the token."""
        return self.draft.objects_using(self._editable_palettes_with(token), token)

    def rename_all(self, renames: Mapping[str, str]) -> dict[str, str]:
        """Rename tokens all at once, so that one may take the name of another. Return every rename that was made.

        The shades that a palette's `ramps` computes are named after their base, and so are renamed with it.
        """
        new_names = {old: new for old, new in renames.items() if old != new}
        users = list(dict.fromkeys(item for old in renames for item in self._objects_using(old)))
        palettes = [item for item in users if item.kind == "palette"]
        for old, new in list(new_names.items()):
            check_name(new)
            for item in palettes:
                for key, members in token_edits.ramp_members(self.draft.node(item), self.draft.palette(item)).items():
                    base = token_name(key)
                    if base == old:
                        new_names |= {member: new + member.removeprefix(old) for member in members}
                    elif old in members and base not in renames:  # A shade that is renamed alone must leave its ramp.
                        self._write_as_plain_colors(item, [old])
        taken = {name for item in users for name in self._own_tokens(item)} - new_names.keys()
        for new in new_names.values():
            if new in taken:
                raise PxlError(f"there is a token {quoted(new)} already", "choose another name, or merge the two")
        if new_names:
            self._rename_mentions(users, new_names)
        return new_names

    def merge(self, gone: str, kept: str) -> None:
        draft = self.draft
        users = self._objects_using(gone)
        if gone == kept:
            raise PxlError(f"{quoted(gone)} cannot be merged into itself")
        for item in self.palettes_with(gone, kept):
            colors = draft.palette(item).colors
            if colors[gone] != colors[kept]:
                message = f"{quoted(gone)} and {quoted(kept)} differ in colour, so a merge would change pixels"
                raise PxlError(message, f"first set the colour of {quoted(gone)} to {color_text(colors[kept])}")
        for item in self.palettes_with(gone):
            # If the colour of `kept` is computed from `gone`, each step between the two must be written out.
            lineage = draft.palette(item).ancestors(kept)  # This lists `kept`, its parent, and so on up to its base.
            steps_before_gone = lineage[: lineage.index(gone)] if gone in lineage else []
            self._write_as_plain_colors(item, [*steps_before_gone, gone])
        for item in users:
            if item.kind in ("palette", "sprite"):
                self._drop_links_for_merge(item, gone, kept)
        draft.commit()
        for item in users:
            editor, node = draft.editor_and_node(item)
            own_tokens = self._own_tokens(item)
            lists_all_its_colors = own_tokens and item.kind != "variant"  # A variant lists only those that it changes.
            if lists_all_its_colors and kept not in own_tokens:
                continue  # It needs entries for `kept`, so any for `gone` stay and are renamed below.
            remove_entry(editor, node, colors_field(node), gone)
            remove_entry(editor, node, "roles", gone)
        draft.commit()
        self._rename_mentions(users, {gone: kept})

    def _drop_links_for_merge(self, item: Object, gone: str, kept: str) -> None:
        """Drop the relationships of `gone`, and those to it that would be wrong or repeated if they led to `kept`."""
        editor, node = self.draft.editor_and_node(item)
        subjects = token_keys(object_field(node, "relationships"))
        if not subjects:
            return
        palette = self.draft.palette(item)
        remaining = {}
        for subject in subjects.keys() - {gone}:
            links = [link for link in palette.relationships if link.subject == subject]
            types_to_kept = {link.type for link in links if link.target == kept}
            dropped_types = {Relation.PAIRED_WITH, *types_to_kept}  # Links of these types to `gone` are dropped.
            if subject == kept:  # A token cannot be related to itself.
                dropped_types = set(Relation)
            elif subject in palette.ancestors(kept):  # It cannot derive from its own shade.
                dropped_types.add(Relation.DERIVES_FROM)
            surviving = [link for link in links if not (link.target == gone and link.type in dropped_types)]
            if surviving != links:
                remaining[subject] = surviving
        put_links(editor, node, remaining, overrides=self._overrides_palette(item))
        remove_entry(editor, node, "relationships", gone)

    def copy_all(self, copies: Mapping[str, str]) -> None:
        """Copy tokens in each palette and variant. `copies` maps each new name to an old one. The caller commits."""
        added: dict[Object, dict[str, str]] = {}
        for new, old in copies.items():
            for item in self._objects_using(old):
                if old in self._own_tokens(item):
                    added.setdefault(item, {})[new] = self._color_for_copy(item, old)
        for item, colors in added.items():
            editor, node = self.draft.editor_and_node(item)
            put_entries(editor, node, colors_field(node), colors)

    def _color_for_copy(self, item: Object, token: str) -> str:
        """Return a token's colour as it is written. A palette's computed colour is returned as a plain colour."""
        node = self.draft.node(item)
        colors = object_field(node, colors_field(node))
        key = token_keys(colors).get(token)
        if key and type(colors[key]) is str:  # The colour is plain text, and not an object that computes it.
            return str(colors[key])
        if key and item.kind == "variant":  # A variant has no palette in which to look up the computed colour.
            return Raw(text_of(colors.value_span(key)))  # This is the value's source text, unchanged.
        return color_text(self.draft.palette(item).colors[token])

    def set_meanings(
        self, roles: Mapping[str, Role], parents: Mapping[str, str | None], former_anchors: Collection[str]
    ) -> None:
        """Give many tokens a role and a parent at once. The `former_anchors` lose their relationships about shapes.

        The tokens need not exist yet. The caller commits.
        """
        for item in self.palettes:
            palette = self.draft.palette(item)
            new_roles = {token: role for token, role in roles.items() if palette.roles.get(token) is not role}
            new_parents = {token: parent for token, parent in parents.items() if palette.parent_of(token) != parent}
            self._write_as_plain_colors(item, new_parents)
            shape_links_by_token = palette.placements
            dropped = [link for token in former_anchors for link in shape_links_by_token.get(token, ())]
            dropped += [link for link in palette.derivations if link.subject in new_parents]
            added = [Relationship(token, Relation.DERIVES_FROM, base) for token, base in new_parents.items() if base]
            links = added + [link for link in palette.relationships if link not in dropped]
            subjects = [link.subject for link in added + dropped]
            links_by_subject = {subject: [link for link in links if link.subject == subject] for subject in subjects}
            editor, node = self.draft.editor_and_node(item)
            put_entries(editor, node, "roles", new_roles)
            put_links(editor, node, links_by_subject, overrides=self._overrides_palette(item))

    def set_color(self, token: str, color: str) -> None:
        palettes = self._editable_palettes_with(token)
        if len(palettes) > 1:
            names = listed(palette.name for palette in palettes)
            raise PxlError(f"{names} each have a colour {quoted(token)}", "choose one of them, or a sprite, by name")
        editor, node = self.draft.editor_and_node(palettes[0])
        palette = self.draft.palette(palettes[0])
        rgba = Variables(palette.variables).color(color)  # This also refuses a colour that cannot be read.
        ramp_key_by_base = token_keys(object_field(node, "ramps"))
        ramp_key = ramp_key_by_base.get(token)
        if ramp_key:
            editor.put(node["ramps"][ramp_key], "base", color)
        elif token in token_edits.computed_tokens(node, palette):
            recolored = replace(palette, colors={**palette.colors, token: rgba})
            token_edits.spell_out(editor, node, recolored, [token])
        else:
            put_entries(editor, node, colors_field(node), {token: color})
        self.draft.commit()

    def set_role(self, token: str, role: Role | None) -> None:
        for item in self._objects_to_edit("roles", token):
            editor, node = self.draft.editor_and_node(item)
            palette = self.draft.palette(item)
            if palette.roles.get(token) is role:
                continue
            # A role that is inherited or computed can be taken away only by writing null.
            if role or self._overrides_palette(item) or token in token_edits.computed_tokens(node, palette):
                put_entries(editor, node, "roles", {token: role})
            else:
                remove_entry(editor, node, "roles", token)
        self.draft.commit()

    def set_parent(self, token: str, parent: str | None) -> None:
        """Make the token a shade of `parent`, or else a base. Unless it is an anchor or outline, its role follows."""
        owners = self.palettes_with(token, parent) if parent else self.palettes_with(token)
        palette = self.draft.palette(owners[0])
        new_link = None
        if parent:
            new_link = Relationship(token, Relation.DERIVES_FROM, parent)
            for item in self._objects_to_edit("relationships", token, parent):
                if token in self.draft.palette(item).ancestors(parent):
                    message = f"{quoted(token)} would derive from itself, by way of {quoted(parent)}"
                    raise PxlError(message, f"first make {quoted(parent)} a base", rule="circular_relationship")
        self._change_links(token, lambda link: link.type is Relation.DERIVES_FROM, new_link)
        role = palette.roles.get(token)
        is_base_without_role = not parent and not role
        if role in (Role.ANCHOR, Role.BOUNDARY) or is_base_without_role:
            return
        lighter_by = shade_step(palette, new_link) if new_link else 0
        if lighter_by == 0:
            self.set_role(token, Role.FILL)
        else:
            self.set_role(token, Role.HIGHLIGHT if lighter_by > 0 else Role.SHADOW)

    def relate(self, new: Relationship) -> None:
        if new.type is Relation.DERIVES_FROM:
            self.set_parent(new.subject, new.target)
        elif new.subject == new.target:
            raise PxlError(f"{quoted(new.subject)} cannot be {new.type} itself", "name another token as the target")
        else:
            self.replace_link(old=new, new=new)  # This adds the link, and drops any with the same type and target.

    def replace_link(self, old: Relationship, new: Relationship | None) -> None:
        self._change_links(old.subject, lambda link: (link.type, link.target) == (old.type, old.target), new)

    def unrelate(self, token: str, kind: Relation | None, target: str | None) -> None:
        """Drop the token's relationships of this kind and target. None stands for any."""

        def is_meant(link: Relationship) -> bool:
            from_token = link.subject == token and target in (None, link.target)
            # A pairing may be declared by either of its tokens.
            to_token = link.type is Relation.PAIRED_WITH and link.target == token and target in (None, link.subject)
            return kind in (None, link.type) and (from_token or to_token)

        owners = {*self.palettes_with(token), *self._objects_to_edit("relationships", token)}
        palettes = [self.draft.palette(owner) for owner in owners]
        meant = [link for palette in palettes for link in palette.relationships if is_meant(link)]
        if not meant:
            raise PxlError(f"{quoted(token)} has no such relationship", "`pxl explain` lists those that there are")
        for subject in sorted({link.subject for link in meant}):
            self._change_links(subject, is_dropped=is_meant, added=None)

    def _change_links(self, token: str, is_dropped: Callable[[Relationship], bool], added: Relationship | None) -> None:
        """Drop some of a token's relationships, and perhaps add one."""
        needed_tokens = [token, added.target] if added else [token]  # A palette is edited only if it has all these.
        for item in self._objects_to_edit("relationships", *needed_tokens):
            palette = self.draft.palette(item)
            old = [link for link in palette.relationships if link.subject == token]
            new = [link for link in old if not is_dropped(link)]
            if added:  # A token's base is written before its other relationships.
                new = [added, *new] if added.type is Relation.DERIVES_FROM else [*new, added]
            if _without_spans(new) == _without_spans(old):
                continue
            if palette.parent_of(token) and not any(link.type is Relation.DERIVES_FROM for link in new):
                self._write_as_plain_colors(item, [token])  # While its colour is computed, it cannot lose its parent.
            editor, node = self.draft.editor_and_node(item)
            put_links(editor, node, {token: new}, overrides=self._overrides_palette(item))
            self.draft.commit()

    def warn_of_overrides(self, field: str, token: str) -> None:
        """Warn of the sprites that were not edited and have their own "roles" or "relationships" for this token."""
        edited = self._objects_to_edit(field, token)
        names = []
        for item in self.draft.objects_using(self.palettes_with(token), token):
            if item.kind == "sprite" and item not in edited:
                regions = self.draft.definition(item).regions
                has_region_role = field == "roles" and any(region.token == token and region.role for region in regions)
                if has_region_role or self._declares(item, field, token):
                    names.append(item.name)
        if names:
            self.draft.warn(f"{quoted(token)} keeps its own {field} in {listed(names)}")

    def _declares(self, item: Object, field: str, token: str) -> bool:
        return token in token_keys(object_field(self.draft.node(item), field))

    def _objects_to_edit(self, field: str, token: str, *other_tokens: str) -> list[Object]:
        """Return the sprite if it has its own `field` for the token, and else the palettes with all these tokens."""
        palettes = self.palettes_with(token, *other_tokens)
        return [self.sprite] if self.sprite and self._declares(self.sprite, field, token) else palettes

    def _overrides_palette(self, item: Object) -> bool:
        """Return whether this is a sprite whose roles and relationships are laid over a palette written elsewhere."""
        return item.kind == "sprite" and (item not in self.palettes or not self._own_tokens(item))

    def _own_tokens(self, item: Object) -> Collection[str]:
        """Return the tokens to which this object itself gives a colour."""
        if item.kind == "palette":
            return self.draft.palette(item).colors
        return token_keys(object_field(self.draft.node(item), "palette"))

    def _write_as_plain_colors(self, item: Object, tokens: Collection[str]) -> None:
        """Where the colour of one of these tokens is computed, as by `ramps`, write out its colour, role and base."""
        editor, node = self.draft.editor_and_node(item)
        palette = self.draft.palette(item)
        if computed := token_edits.computed_tokens(node, palette).intersection(tokens):
            token_edits.spell_out(editor, node, palette, computed)
            self.draft.commit()

    def _rename_mentions(self, users: Sequence[Object], new_names: Mapping[str, str]) -> None:
        draft = self.draft
        # A region that is named after its token is renamed with it, unless another region has the new name.
        region_names = {item: token_keys(object_field(draft.node(item), "regions")).keys() for item in users}
        all_region_names = {name for names in region_names.values() for name in names}
        for item in users:
            taken = all_region_names if draft.has_inherited_regions else region_names[item]
            token_edits.rename_mentions(draft.editor(item.path), draft.mentions(item), new_names, taken)
        draft.commit()
        draft.renames.append(new_names)


def _without_spans(links: Sequence[Relationship]) -> set[Relationship]:
    return {Relationship(link.subject, link.type, link.target, link.match, link.optional) for link in links}
