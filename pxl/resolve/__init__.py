"""Objects to drawings."""
