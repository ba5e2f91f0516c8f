#!/bin/sh
# A real search: each trial makes a fresh puzzle and runs the solver on it. Run it from the repository's root.
# Any arguments go to goodarm, as in: sh examples/demo.sh --json
set -eu

echo "Does any noise setting let WalkSAT solve more than 85% of random 3-SAT puzzles in time?" >&2
set -x
goodarm run --arms noise=0,noise=0.05,noise=0.2,noise=0.5,noise=0.8 --above 0.85 --binary \
    --jobs 2 --timeout 30 "$@" -- python examples/walksat.py '{arm}' '{seed}'
