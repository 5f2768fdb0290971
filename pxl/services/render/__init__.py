"""Source files to images and atlases."""
