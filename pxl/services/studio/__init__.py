"""What the studio shows and does. File names are relative to the project's root, and answers are plain data."""
