"""The one look at an experiment whose allocation and size were fixed beforehand. `docs/final.md` has the proofs."""
