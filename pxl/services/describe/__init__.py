"""What a file holds, for `show` and `explain`."""
