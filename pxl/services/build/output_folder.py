"""Changing the output folder, which other projects may share."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pxl.diagnostics import PxlError, Span, quoted
from pxl.services.batch import Run
from pxl.services.build.state import State, file_digest
from pxl.services.report import Output
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_inside

_ADVICE = "move it, or add --force to replace it; `pxl touchup` gives you a copy to paint on that builds keep"


def update_outputs(
    state: State, changed: Mapping[str, bytes], all_names: Collection[str], run: Run
) -> tuple[list[Output], list[Path]]:
    """Write the changed files, and remove this project's earlier outputs that are not among `all_names`.

    Names are paths from the output folder. Return the files written, and those removed. An edited file is never
    removed. Raise PxlError, and change nothing, if a file that must stay would be replaced.
    """
    built_digests = state.record.outputs
    other_owners = state.outputs_of_other_projects()  # The folder of the owning project, by the output's name.

    def is_unedited(name: str) -> bool:
        return name in built_digests and file_digest(state.out / name) == built_digests[name]

    outputs = []
    for name, data in changed.items():
        path = state.out / name
        owner = other_owners.get(name.casefold())
        if owner and os.path.isfile(path) and not run.force:
            message = f"the project in {quoted(owner)} builds this file too, so it was left as it is"
            advice = "give the two atlases different names or output folders, or add --force"
            raise PxlError(message, advice, span=Span.of_file(path))
        may_overwrite = is_unedited(name)  # An earlier build's output is replaced without --force, unless it is edited.
        outputs.append(Output(path, data, origin="the build", replaces_source=may_overwrite))
    writer = Writer(force=run.force, advice=_ADVICE)
    writer.check(*outputs)

    unwanted = [name for name in built_digests if name not in all_names and name.casefold() not in other_owners]
    obsolete = [name for name in unwanted if _stays_inside(state.out, name) and is_unedited(name)]
    if (outputs or obsolete) and not run.dry_run:
        with state.locked():
            writer.write(*outputs)
            _remove(state.out, obsolete, outputs)
    return outputs, [state.out / name for name in obsolete]


def _stays_inside(out: Path, name: str) -> bool:
    """Whether the name leads to a file in the output folder. It comes from the record, which anyone can edit."""
    is_downward_path = not Path(name).anchor and ".." not in Path(name).parts
    return is_downward_path and not (out / name).is_symlink() and is_inside(out / name, out)


def _remove(out: Path, obsolete: Sequence[str], written: Sequence[Output]) -> None:
    """Delete the obsolete files, and the folders that this leaves empty."""
    written_by_lower_case = {str(output.path).casefold(): output.path for output in written}
    for name in obsolete:
        path = out / name
        namesake = written_by_lower_case.get(str(path).casefold())
        with suppress(OSError):
            # On a file system that ignores case, a new output whose name differs only in case is this same file.
            if namesake and path.samefile(namesake):
                continue
            path.unlink()
            *subfolders, _ = Path(name).parents  # The last parent is the output folder itself.
            for subfolder in subfolders:
                (out / subfolder).rmdir()  # A folder that is not empty raises OSError, which ends this loop.
