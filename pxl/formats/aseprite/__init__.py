"""Aseprite's own files, as its published specification (docs/ase-file-specs.md) describes them."""
