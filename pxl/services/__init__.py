"""One module or package for each thing that a user does. Each returns a Report, and prints nothing."""
