"""A result as a gate: what fell short, by how much and on which items, as text and as Markdown."""
