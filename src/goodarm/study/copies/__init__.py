"""A study's results under another question. docs/guarantees.md says what a copy proves."""
