"""A cache's keys, and what a user can do with its file."""
