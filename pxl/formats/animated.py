"""The writers of `images`, under the name that the services import."""

from pxl.formats.images import ANIMATION_SUFFIXES as ANIMATION_SUFFIXES
from pxl.formats.images import encode_animation as encode_animation
from pxl.formats.images import write_animation as write_animation
from pxl.formats.picture import Warn as Warn
