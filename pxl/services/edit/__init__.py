"""Correcting what art means, and drawing on it, by changing only the text that must change."""
