"""Services work on any Files: unsaved text, a git revision, or a disk that changes."""

import io
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from pxl.formats.git import Repository
from pxl.services.check.checker import Checker, check_paths
from pxl.services.importer import ImportOptions, import_paths
from pxl.services.render.request import RenderOptions, render_paths
from pxl.services.requests import Run, Selection, Unsaved, Workspace
from pxl.services.transform.resize import Scaling
from pxl.services.transform.transformer import TransformOptions, transform_paths
from pxl.workspace.files import GitRevision

from helpers import picture, rgba, write

LOOSE = '{type: "palette", name: "ink", colors: {a: "#000", b: "#fff"}}'
TIGHT = LOOSE[:-1] + ', relationships: {a: {type: "adjacent-to", target: "b"}}}'
USER = """{type: "sprite", name: "dots", size: [5, 1], palette: "ink",
    regions: {a: {points: [[0, 0]]}, b: {points: [[4, 0]]}}}"""
SLIME = picture(".####. #gggg# #wggw# #dddd# .####.")
DRY = Run(dry_run=True)


def faults(workspace, *paths, jobs=1):
    report = check_paths(Checker(workspace, Selection()), [Path(path) for path in paths], jobs)
    return [(Path(finding.file).name, finding.rule) for finding in report.findings]


def test_art_is_imported_validated_scaled_and_rendered_with_no_file_on_disk():
    Image.fromarray(SLIME).save(png := io.BytesIO(), "PNG")
    images = Workspace(Unsaved({Path("art/slime.png"): png.getvalue()}, below=None))
    [source] = import_paths(images, [Path("art")], ImportOptions(analyze=True), DRY).outputs
    assert source.path == Path("art/slime.pxl")

    sources = Workspace(Unsaved({source.path: source.data}, below=None))
    assert faults(sources, "art") == []
    [drawn] = render_paths(sources, [source.path], RenderOptions(), DRY).outputs
    assert np.array_equal(rgba(io.BytesIO(drawn.data)), SLIME)
    [large] = transform_paths(images, [Path("art")], [Scaling(2)], TransformOptions(), DRY).outputs
    assert np.array_equal(rgba(io.BytesIO(large.data)), SLIME.repeat(2, 0).repeat(2, 1))
    assert list(Path().iterdir()) == []


def project():
    write("pxl.toml", "")
    write("cast/user.pxl", USER)
    return write("ink.pxl", LOOSE)


def test_an_unsaved_edit_to_a_palette_breaks_a_sprite_in_another_file():
    palette, saved = project(), Workspace()
    assert faults(saved, palette) == []
    assert faults(saved.with_files(Unsaved({palette: TIGHT})), palette) == [("user.pxl", "not_adjacent")]
    assert palette.read_text() == LOOSE


def test_a_workspace_that_lives_long_sees_changed_files_and_settings():
    palette, workspace = project(), Workspace()
    assert faults(workspace, "cast/user.pxl") == []
    write(palette, TIGHT)
    assert faults(workspace, "cast/user.pxl") == [("user.pxl", "not_adjacent")]
    write("pxl.toml", '[validate]\nignore = ["not_adjacent"]')
    assert faults(workspace, "cast/user.pxl") == []
    write(palette, TIGHT.replace("ink", "paint"))
    assert faults(workspace, "cast/user.pxl") == [("user.pxl", "missing_palette")]


def test_a_git_revision_is_checked_as_it_was_committed():
    write(palette := project(), TIGHT)
    for words in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm art"):
        subprocess.run(["git", *words.split()], check=True)
    write(palette, LOOSE)
    assert faults(Workspace(), ".") == []
    assert faults(Workspace(GitRevision(Repository(palette), "HEAD")), ".") == [("user.pxl", "not_adjacent")]


def test_workers_start_from_any_thread_and_see_unsaved_text():
    workspace = Workspace(Unsaved({project(): TIGHT}))
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(faults, workspace, ".", jobs=2).result() == [("user.pxl", "not_adjacent")]
