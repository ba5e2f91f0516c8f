"""The experiments of the APGAI paper and the EB-TC poster, as data over one runner."""
