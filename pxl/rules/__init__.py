"""The rules, one to a file. A rule's docstring is its help."""

# Importing a rule registers it. This is the order in which they are listed.
from pxl.rules import (  # noqa: F401, I001
    not_contained,
    not_adjacent,
    not_paired,
    missing_partner,
    shade_direction,
    hidden_anchor,
    open_boundary,
    out_of_canvas,
    empty_region,
    undefined_token,
    off_palette,
    unchecked,
    circular_relationship,
    file_rules,
    stray_pixel,
    outline_gap,
    anchor_flicker,
    low_contrast_anchor,
    similar_colors,
    unused_token,
)
