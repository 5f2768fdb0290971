"""`pxl build`: a project's art to atlases, redoing only what has changed."""
