"""When an answer counts as proven. docs/proofs.md has the proofs."""
