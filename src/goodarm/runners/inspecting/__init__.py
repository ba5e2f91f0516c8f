"""A search that runs an Inspect task. Only `find` can be imported without Inspect."""
