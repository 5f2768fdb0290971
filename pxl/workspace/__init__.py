"""Where art lives: files, settings, the names that files share, and loading any of them as an Asset."""
