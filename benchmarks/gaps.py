"""Coverage and bias where gaps are not at random, in seeded simulations."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from gappy import ballot, break_off, coverage, share_of_a_skipped_category, skip
from simulations import CEILING, EVEN

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 15

for printed in (False, True):
    for shape, shares in {"even": EVEN, "ceiling": CEILING}.items():
        world = {"shares": shares, "printed": printed}
        print(f"{'printed' if printed else 'latent'} world, {shape} ratings")
        auto, drop = (
            coverage(break_off, 1500, RUNS, missing=missing, **world)[0]
            for missing in ("auto", "drop")
        )
        print(f"  7% break off: coverage {auto:.1%} (target 93%), and {drop:.1%} if dropped")
        share = share_of_a_skipped_category(1000, RUNS // 4, **world)
        print(f"  a noise category that the unhappy skip: share {share:.1%} (target under 2%)")
        alike = world | {"correlation": 0.85, "reliability": 0.95, "slopes": (0.4, 0.4, 0.2)}
        for together in (0, 0.1):
            covered, stops = coverage(ballot(together), 600, RUNS, **alike)
            print(
                f"  {together:.0%} are asked both of two drivers: {stops:.0%} stop, and coverage "
                f"is {covered:.1%} (target 90%)",
                flush=True,
            )
auto, drop = (
    coverage(skip, 1000, RUNS, "steps", each, slopes=(0.6, 0.4, 0.2))[0]
    for each in ("auto", "drop")
)
print(f"The unhappy skip up to 40%: coverage of the steps {auto:.1%}, and {drop:.1%} if dropped")
