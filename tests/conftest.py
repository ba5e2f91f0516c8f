import os

from hypothesis import settings

# The tests fill every core with processes, each of which would start a pool of threads that it never uses.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
