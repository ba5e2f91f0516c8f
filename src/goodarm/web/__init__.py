"""A study over HTTP: a page for people, and JSON for programs. It needs the `web` extra."""
