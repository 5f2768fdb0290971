"""Proposing relationships about shapes, and keeping those that hold in every frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pxl.analysis.tokens import Inference, NamedToken, Naming
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import enclosed
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import part_of
from pxl.semantics.relations import Status, judge, paired

# On a large uncut sheet, or with many characters, few relationships hold and judging is slow, so none is proposed.
_MOST_FRAME_PIXELS = 256 * 256
_MOST_CHARACTERS = 64
_LEAST_SURROUND = 0.5  # A container has at least this share of an anchor's border.


class Proposal(NamedTuple):
    link: Relationship
    why: Inference


def propose(naming: Naming, drawings: Sequence[Drawing], palette: Palette) -> list[Proposal]:
    """Return each token's first candidate that holds. A token gets at most one, since Pixelsrc reads no more."""
    structure = naming.structure
    if len(structure.figures.all) == 0:
        return []
    frame_shapes = [frame.shape for frame in structure.frames]
    if any(height * width > _MOST_FRAME_PIXELS for height, width in frame_shapes):
        return []
    if structure.character_of_figure.max() >= _MOST_CHARACTERS:
        return []
    is_animated = len(drawings) > 1
    # Each token has a queue of candidates, with the most useful first.
    queues = [_candidates(index, naming.tokens, border, is_animated) for index, border in enumerate(_borders(naming))]
    # Whether an eye counts as inside the skin depends on its pupil's relationship. So the first candidates of all
    # tokens are judged together, and each that fails is replaced by the token's next, until all hold.
    while True:
        queues = [queue for queue in queues if queue]
        first_links = [queue[0].link for queue in queues]
        trial_palette = replace(palette, relationships=[*palette.relationships, *first_links])
        trial_drawings = [replace(drawing, palette=trial_palette) for drawing in drawings]
        results = [_relationship_that_holds(link, trial_drawings) for link in first_links]
        if all(results):
            break
        for queue, result in zip(queues, results):
            if not result:
                queue.pop(0)
    proposals = [Proposal(link, queue[0].why) for link, queue in zip(results, queues) if link]
    links = [proposal.link for proposal in proposals]
    # In source, a container's shape also covers its contents. So two paired tokens, such as the eyes, may stop matching
    # if either contains something. Nothing is proposed to lie within the tokens of such a pair.
    broken_pairs = [link for link in links if not _stays_paired(link, links, trial_drawings)]
    banned_containers = {name for link in broken_pairs for name in (link.subject, link.target)}
    containments = [link for link in links if link.type is Relation.CONTAINED_WITHIN]
    banned_links = [link for link in containments if link.target in banned_containers]
    return [proposal for proposal in proposals if proposal.link not in banned_links]


def _relationship_that_holds(link: Relationship, drawings: Sequence[Drawing]) -> Relationship | None:
    """Return the relationship, made optional if some frame lacks one of its tokens, or None if it fails anywhere."""
    statuses = set()
    for drawing in drawings:
        if link.subject in drawing.drawn or link.target in drawing.drawn:
            status = judge(drawing, link).status
            if status is Status.BROKEN:
                return None
            statuses.add(status)
    if Status.HOLDS not in statuses:
        return None
    is_optional = Status.MISSING_PARTNER in statuses
    # Adjacency to an eye is proposed only to report a missing eye, which an optional relationship would not do.
    if is_optional and link.type is Relation.ADJACENT_TO and part_of(link.target) == "eye":
        return None
    return link._replace(optional=is_optional)


def _stays_paired(link: Relationship, links: Sequence[Relationship], drawings: Sequence[Drawing]) -> bool:
    """Return False for a pair that would no longer match in source, where a container extends under its contents."""
    if link.type is not Relation.PAIRED_WITH:
        return True
    containers = {inner.subject: inner.target for inner in links if inner.type is Relation.CONTAINED_WITHIN}
    pair = {link.subject, link.target}
    if pair.isdisjoint(containers.values()):
        return True

    def shape_in_source(name: str, drawing: Drawing, visited: set[str]) -> Mask:
        shape = drawing.shape(name)
        visited = visited | {name}
        for inner, container in containers.items():
            if container != name or inner in visited:
                continue
            contents = shape_in_source(inner, drawing, visited)
            if not shape or not contents:
                continue
            if name in pair and enclosed(shape).holds(contents):
                continue  # A token of the pair is not extended under contents that it already encloses.
            shape |= contents
        return shape

    for drawing in drawings:
        subject = shape_in_source(link.subject, drawing, visited=set())
        target = shape_in_source(link.target, drawing, visited=set())
        if subject and target and not paired(subject, target, link.match):
            return False
    return True


def _borders(naming: Naming) -> list[Counter[int]]:
    """Return, for each token, how many edges it shares with each other token. The key -1 stands for empty pixels."""
    grid = naming.token_grid()
    borders: list[Counter[int]] = [Counter() for _ in naming.tokens]
    tokens, neighbours, edge_counts = contacts(groups=grid, values=grid)
    for token, neighbour, edges in zip(tokens.tolist(), neighbours.tolist(), edge_counts.tolist()):
        borders[token][neighbour] = edges
    return borders


def _candidates(index: int, tokens: Sequence[NamedToken], border: Counter[int], is_animated: bool) -> list[Proposal]:
    """Return the relationships that might hold for the token at `index`, the most useful first."""
    token = tokens[index]
    if token.parent:  # Its one relationship is already that it derives from its parent.
        return []
    neighbours = [tokens[neighbour] for neighbour, _ in border.most_common() if neighbour >= 0]
    is_main_outline = token.role is Role.BOUNDARY and index == 0  # The largest outline is the first token.
    if is_main_outline:
        fills = [neighbour for neighbour in neighbours if neighbour.role is Role.FILL]
        return [_proposal(token, Relation.ADJACENT_TO, fills[0].name, "it runs round the main fill")] if fills else []
    if token.role is Role.FILL and is_animated and _may_be_skin(token.name):
        reason = "every frame that shows it shows the eye"
        eyes = [neighbour for neighbour in neighbours if neighbour.is_eye]
        return [_proposal(token, Relation.ADJACENT_TO, eye.name, reason) for eye in eyes]
    if token.role is not Role.ANCHOR:
        return []
    anchors = {neighbour.name for neighbour in neighbours if neighbour.role is Role.ANCHOR}
    containments = list(_containments(index, tokens, border, anchors))
    # Only the first candidate that holds is kept. So a pupil is contained in its eye, rather than paired with another.
    candidates = [proposal for proposal in containments if proposal.link.target in anchors]
    if token.partner:
        candidates.append(_proposal(token, Relation.PAIRED_WITH, token.partner, "mirror images on the same rows"))
    in_materials = [proposal for proposal in containments if proposal.link.target not in anchors]
    return candidates + in_materials[:1]


def _containments(
    index: int, tokens: Sequence[NamedToken], border: Counter[int], anchors: set[str]
) -> Iterator[Proposal]:
    """Yield a proposal for each token that might contain the anchor at `index`. `anchors` are the anchors beside it."""
    token = tokens[index]
    edges_by_name: Counter[str] = Counter()  # The edges with a shade count for its base.
    for neighbour_index, edges in border.items():
        if neighbour_index < 0:  # These edges are with empty pixels.
            continue
        neighbour = tokens[neighbour_index]
        if neighbour.role is Role.ANCHOR:
            edges_by_name[neighbour.name] += edges
        elif neighbour.role is not Role.BOUNDARY:
            edges_by_name[neighbour.base_name] += edges

    neighbours = [tokens[neighbour] for neighbour, _ in border.most_common() if neighbour >= 0]
    possible_containers = [neighbour for neighbour in neighbours if neighbour.name in edges_by_name]
    painted_over = [neighbour.name for neighbour in possible_containers if neighbour.color == token.covered_color]
    if painted_over:
        containers = painted_over[:1]
    else:  # Only an earlier token may be the container, so that two tokens never contain each other.
        earlier_names = {earlier.name for earlier in tokens[:index]}
        containers = [name for name, _ in edges_by_name.most_common() if name in earlier_names]
    for container in containers:
        share = edges_by_name[container] / border.total()
        is_eye_in_skin = token.is_eye and container not in anchors and _may_be_skin(container)
        if share >= _LEAST_SURROUND or is_eye_in_skin:
            reason = "it was painted over it" if painted_over else f"it makes {share:.0%} of the surround"
            yield _proposal(token, Relation.CONTAINED_WITHIN, container, reason)


def _may_be_skin(name: str) -> bool:
    return part_of(name) in ("skin", None)


def _proposal(token: NamedToken, relation: Relation, target: str, reason: str) -> Proposal:
    return Proposal(Relationship(token.name, relation, target), Inference(token.why.confidence, reason))
