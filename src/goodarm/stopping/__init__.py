"""When an answer counts as proven. docs/guarantees.md has the proofs."""
