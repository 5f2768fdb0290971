"""Artwork to source, anew or into an existing file."""
