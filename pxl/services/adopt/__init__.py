"""Starting a project, in an empty folder or round the art of a game."""
