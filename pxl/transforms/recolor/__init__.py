"""New colours for a palette."""
