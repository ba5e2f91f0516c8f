"""Plain functions over arrays, which a live study runs as they are and the simulator compiles.

Code here, in `methods` and in `stopping` sees arms in their seeded order, so "the first of equals" is a seeded
tie-break, and sees outcomes scaled and flipped, so larger is always better. Apart from the functions that allocate a
state, it keeps to what Numba compiles without allocating: loops, `math` and the scans of `core.scans`.
"""
