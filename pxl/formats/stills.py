"""The writers of `images`, under the name that the services import."""

from pxl.formats.images import STILL_SUFFIXES as STILL_SUFFIXES
from pxl.formats.images import encode_still as encode_still
