"""The edits of one token: its name, colour, role and relationships, and merging it into another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from pxl.color.css import Variables
from pxl.diagnostics import PxlError, Remark, did_you_mean, listed, quoted
from pxl.language import token_edits
from pxl.language.layout import Raw
from pxl.language.nodes import text_of
from pxl.language.token_edits import colors_field, put_entries, put_links, remove_entry, token_keys
from pxl.language.token_mentions import object_field
from pxl.language.writer import color_text
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.relations import shade_step
from pxl.services.edit.draft import Draft, Object

Links = Sequence[Relationship]
_OF_RAMPS = (None, Role.FILL, Role.SHADOW, Role.HIGHLIGHT)


def check_name(name: str) -> None:
    if not name.strip() or name == "_" or name.startswith(("--", "#", "{")) or not name.isprintable():
        raise PxlError(f"{quoted(name)} cannot be the name of a token", 'use letters, digits and "-", as in hair-2')


class TokenEditor:
    """Edits the tokens of `palettes`. If `sprite` is given and overrides a token's meaning, that is edited instead."""

    def __init__(self, draft: Draft, palettes: Sequence[Object], sprite: Object | None = None) -> None:
        self.draft, self.palettes, self.sprite = draft, palettes, sprite

    def having(self, *tokens: str) -> list[Object]:
        """The palettes that have all these tokens."""
        colors = {one: self.draft.palette(one).colors for one in self.palettes}
        for token in tokens:
            known = list(dict.fromkeys(name for own in colors.values() for name in own))
            if not (colors := {one: own for one, own in colors.items() if token in own}):
                advice = did_you_mean(token, known) or f"there are {listed(known, 12)}"
                raise PxlError(f"there is no token {quoted(token)}", advice, rule="unknown_reference")
        return list(colors)

    def users(self, token: str) -> list[Object]:
        """The objects that may name a token, whose colour must be written in a file that can be changed."""
        palettes = self.having(token)
        for one in palettes:
            if one.kind == "sprite" and not isinstance(self.draft.definition(one).palette, Palette):
                message = f"the colours of {quoted(one.name)} are not written in a source file"
                raise PxlError(message, "give it a palette of its own; `pxl palettes export` writes a built-in one")
        return self.draft.sharing(palettes, token)

    def rename_all(self, renames: Mapping[str, str]) -> None:
        """All at once, so that one token may take the name of another."""
        names = {old: new for old, new in renames.items() if old != new}
        users = list(dict.fromkeys(one for old in renames for one in self.users(old)))
        for old, new in list(names.items()):
            check_name(new)
            for one in (one for one in users if one.kind == "palette"):
                for key, members in token_edits.ramp_members(self.draft.node(one), self.draft.palette(one)).items():
                    if key.strip("{}") == old:
                        names |= {member: new + member.removeprefix(old) for member in members}
                    elif old in members and key.strip("{}") not in renames:
                        self._spell_out(one, [old])
        taken = {name for one in self._with_colors(users) for name in self._colors(one)} - names.keys()
        if clash := next((name for name in names.values() if name in taken), None):
            raise PxlError(f"there is a token {quoted(clash)} already", "choose another name, or merge the two")
        if names:
            self._respell(users, names)

    def merge(self, gone: str, kept: str) -> None:
        users = self.users(gone)
        if gone == kept:
            raise PxlError(f"{quoted(gone)} cannot be merged into itself")
        for one in self.having(gone, kept):
            colors = self.draft.palette(one).colors
            if colors[gone] != colors[kept]:
                message = f"{quoted(gone)} and {quoted(kept)} differ in colour, so a merge would change pixels"
                raise PxlError(message, f"first set the colour of {quoted(gone)} to {color_text(colors[kept])}")
        owners = [one for one in users if one.kind in ("palette", "sprite")]
        for one in self.having(gone):
            chain = self.draft.palette(one).ancestors(kept)
            self._spell_out(one, chain[: chain.index(gone) + 1] if gone in chain else [gone])
        for one in owners:
            self._redirect_links(one, gone, kept)
        self.draft.commit()
        for one in self._with_colors(users):
            if kept in self._colors(one) or one.kind == "variant":
                for field in (colors_field(self.draft.node(one)), "roles"):
                    remove_entry(self.draft.editor(one.path), self.draft.node(one), field, gone)
        for one in set(owners).difference(self._with_colors(users)):
            remove_entry(self.draft.editor(one.path), self.draft.node(one), "roles", gone)
        self.draft.commit()
        self._respell(users, {gone: kept})

    def copy_all(self, copies: Mapping[str, str]) -> None:
        """Add each new token, with the colour that an old one has in every palette and variant. The caller commits."""
        added: dict[Object, dict[str, str]] = {}
        for new, old in copies.items():
            for one in self._with_colors(self.users(old)):
                node = self.draft.node(one)
                colors = object_field(node, colors_field(node))
                if (key := token_keys(colors).get(old)) and (one.kind == "variant" or type(colors[key]) is str):
                    value = colors[key] if type(colors[key]) is str else Raw(text_of(colors.value_span(key)))
                    added.setdefault(one, {})[new] = value
                elif old in self._colors(one):
                    added.setdefault(one, {})[new] = color_text(self.draft.palette(one).colors[old])
        for one, values in added.items():
            node = self.draft.node(one)
            put_entries(self.draft.editor(one.path), node, colors_field(node), values)

    def set_meanings(
        self, roles: Mapping[str, Role], parents: Mapping[str, str | None], unplaced: Collection[str]
    ) -> None:
        """Give many tokens a role and a parent at once. The `unplaced` lose their relationships about shapes.

        The tokens may be ones that are being added. The caller commits.
        """
        for one in self.palettes:
            palette = self.draft.palette(one)
            own_roles = {token: role for token, role in roles.items() if palette.roles.get(token) is not role}
            own_parents = {token: parent for token, parent in parents.items() if palette.parent_of(token) != parent}
            self._spell_out(one, own_parents)
            stale = [link for token in unplaced for link in palette.placements.get(token, ())]
            stale += [link for link in palette.derivations if link.subject in own_parents]
            links = [
                Relationship(token, Relation.DERIVES_FROM, parent) for token, parent in own_parents.items() if parent
            ]
            subjects = dict.fromkeys(link.subject for link in [*links, *stale])
            links += [link for link in palette.relationships if link not in stale]
            node, editor = self.draft.node(one), self.draft.editor(one.path)
            put_entries(editor, node, "roles", own_roles)
            by_subject = {subject: [link for link in links if link.subject == subject] for subject in subjects}
            put_links(editor, node, by_subject, overrides=self._overrides(one))

    def set_color(self, token: str, color: str) -> None:
        self.users(token)
        one, *others = self.having(token)
        if others:
            names = listed(palette.name for palette in (one, *others))
            raise PxlError(f"{names} each have a colour {quoted(token)}", "choose one of them, or a sprite, by name")
        node, palette, editor = self.draft.node(one), self.draft.palette(one), self.draft.editor(one.path)
        rgba = Variables(palette.variables).color(color)
        if ramp := token_keys(object_field(node, "ramps")).get(token):
            editor.put(node["ramps"][ramp], "base", color)
        elif token in token_edits.computed_tokens(node, palette):
            token_edits.spell_out(editor, node, replace(palette, colors={**palette.colors, token: rgba}), [token])
        else:
            put_entries(editor, node, colors_field(node), {token: color})
        self.draft.commit()

    def set_role(self, token: str, role: Role | None) -> None:
        for one in self._owners("roles", token):
            node, palette, editor = self.draft.node(one), self.draft.palette(one), self.draft.editor(one.path)
            if palette.roles.get(token) is role:
                continue
            if role or self._overrides(one) or token in token_edits.computed_tokens(node, palette):
                put_entries(editor, node, "roles", {token: role})
            else:
                remove_entry(editor, node, "roles", token)
        self.draft.commit()

    def set_parent(self, token: str, parent: str | None) -> None:
        """A token of a ramp also becomes a shadow, a highlight or a fill, as its lightness says."""
        palette = self.draft.palette(self.having(token, parent or token)[0])
        new = [Relationship(token, Relation.DERIVES_FROM, parent)] if parent else []
        for one in self._owners("relationships", token, parent or token):
            if parent and token in self.draft.palette(one).ancestors(parent):
                message = f"{quoted(token)} would derive from itself, by way of {quoted(parent)}"
                raise PxlError(message, f"first make {quoted(parent)} a base", rule="circular_relationship")
        self.change_links(
            token, lambda links: [*new, *(one for one in links if one.type is not Relation.DERIVES_FROM)], parent
        )
        if (role := palette.roles.get(token)) in _OF_RAMPS and (parent or role):
            step = shade_step(palette, new[0]) if new else 0
            self.set_role(token, Role.SHADOW if step < 0 else Role.HIGHLIGHT if step > 0 else Role.FILL)

    def relate(self, new: Relationship) -> None:
        if new.type is Relation.DERIVES_FROM:
            self.set_parent(new.subject, new.target)
        elif new.subject == new.target:
            raise PxlError(f"{quoted(new.subject)} cannot be {new.type} itself", "name another token as the target")
        else:
            self.change_links(
                new.subject, lambda links: [*(one for one in links if str(one) != str(new)), new], new.target
            )

    def unrelate(self, token: str, kind: Relation | None, target: str | None) -> None:
        """A pairing is dropped from whichever side declares it."""

        def is_meant(link: Relationship) -> bool:
            ends = [(link.subject, link.target)]
            if link.type is Relation.PAIRED_WITH:
                ends.append((link.target, link.subject))
            return kind in (None, link.type) and any(one == token and target in (None, other) for one, other in ends)

        owners = {*self.having(token), *self._owners("relationships", token)}
        meant = [link for one in owners for link in self.draft.palette(one).relationships if is_meant(link)]
        if not meant:
            raise PxlError(f"{quoted(token)} has no such relationship", "`pxl explain` lists those that there are")
        for subject in sorted({link.subject for link in meant}):
            self.change_links(subject, lambda links: [link for link in links if not is_meant(link)])

    def change_links(self, token: str, change: Callable[[Links], Links], target: str | None = None) -> None:
        for one in self._owners("relationships", token, target or token):
            old = [link for link in self.draft.palette(one).relationships if link.subject == token]
            if _spelt(new := change(old)) == _spelt(old):
                continue
            if not any(link.type is Relation.DERIVES_FROM for link in new) and self.draft.palette(one).parent_of(token):
                self._spell_out(one, [token])
            put_links(self.draft.editor(one.path), self.draft.node(one), {token: new}, overrides=self._overrides(one))
            self.draft.commit()

    def note_overrides(self, field: str, token: str) -> None:
        """Name the sprites that keep a meaning of their own for this token."""
        names = []
        for one in self.draft.sharing(self.having(token), token):
            if one.kind == "sprite" and one not in self._owners(field, token):
                regions = self.draft.definition(one).regions
                has_role = field == "roles" and any(region.token == token and region.role for region in regions)
                if has_role or token in token_keys(object_field(self.draft.node(one), field)):
                    names.append(one.name)
        if names:
            self.draft.remarks.append(Remark(f"{quoted(token)} keeps its own {field} in {listed(names)}", "warning"))

    def _owners(self, field: str, *tokens: str) -> list[Object]:
        palettes = self.having(*tokens)
        if self.sprite and tokens[0] in token_keys(object_field(self.draft.node(self.sprite), field)):
            return [self.sprite]
        return palettes

    def _overrides(self, one: Object) -> bool:
        """Whether it is a sprite whose palette is written elsewhere."""
        return one.kind == "sprite" and (one not in self.palettes or not object_field(self.draft.node(one), "palette"))

    def _with_colors(self, objects: Sequence[Object]) -> list[Object]:
        return [one for one in objects if one.kind == "palette" or object_field(self.draft.node(one), "palette")]

    def _colors(self, one: Object) -> Collection[str]:
        if one.kind == "palette":
            return self.draft.palette(one).colors
        return token_keys(self.draft.node(one)["palette"])

    def _spell_out(self, one: Object, tokens: Collection[str]) -> None:
        node, palette = self.draft.node(one), self.draft.palette(one)
        if computed := token_edits.computed_tokens(node, palette).intersection(tokens):
            token_edits.spell_out(self.draft.editor(one.path), node, palette, computed)
            self.draft.commit()

    def _respell(self, users: Sequence[Object], names: Mapping[str, str]) -> None:
        regions = {one: token_keys(object_field(self.draft.node(one), "regions")) for one in users}
        everywhere = {name for own in regions.values() for name in own}
        for one in users:
            taken = everywhere if self.draft.changes_regions else regions[one].keys()
            token_edits.rename_mentions(self.draft.editor(one.path), self.draft.mentions(one), names, taken)
        self.draft.commit()
        self.draft.renames.append(names)

    def _redirect_links(self, one: Object, gone: str, kept: str) -> None:
        """Drop the relationships of `gone`, and those to it that would mean nothing if they led to `kept`."""
        node, editor = self.draft.node(one), self.draft.editor(one.path)
        declared = token_keys(object_field(node, "relationships"))
        if not declared:
            return
        palette, changed = self.draft.palette(one), {}
        for token in declared.keys() - {gone}:
            links = [link for link in palette.relationships if link.subject == token]
            senseless = {Relation.PAIRED_WITH, *(link.type for link in links if link.target == kept)}
            if token in palette.ancestors(kept):
                senseless |= set(Relation) if token == kept else {Relation.DERIVES_FROM}
            if len(left := [link for link in links if link.target != gone or link.type not in senseless]) < len(links):
                changed[token] = left
        put_links(editor, node, changed, overrides=self._overrides(one))
        remove_entry(editor, node, "relationships", gone)


def _spelt(links: Links) -> set[Relationship]:
    return {Relationship(link.subject, link.type, link.target, link.match, link.optional) for link in links}
