"""What a text editor asks about source. Places are Spans, and nothing is written."""
