"""What the studio shows and does. Names of files count from the project's root, and all answers are plain data."""
