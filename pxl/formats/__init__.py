"""Reading and writing the files of other programs, and writing any file safely."""
