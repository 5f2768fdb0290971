"""What a front needs in order to ask for a service. Fronts import nothing from the layers below this one."""

from pxl.formats.images import STILL_SUFFIXES
from pxl.rules.selection import Selection, rule_names
from pxl.services.batch import Run
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input, is_label_file, is_source
from pxl.workspace.files import DISK, Files, Unsaved
from pxl.workspace.image_options import AUTO, ImageOptions, parse_size
from pxl.workspace.layer_names import check_layer_names, layered_files
from pxl.workspace.loader import load, load_as_one, load_pixels
from pxl.workspace.workspace import Workspace

__all__ = [
    "AUTO", "DISK", "STILL_SUFFIXES", "Destination", "Files", "ImageOptions", "Input", "Run", "Selection", "Unsaved",
    "Workspace", "check_layer_names", "is_label_file", "is_source", "layered_files", "load", "load_as_one",
    "load_pixels", "parse_size", "rule_names",
]  # fmt: skip
