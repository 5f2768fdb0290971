"""Starting a project, in an empty folder or in one that holds a game's art."""
