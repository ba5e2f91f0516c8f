"""Whether the data contradict what a proof needs. Withholding a verdict costs no δ."""
