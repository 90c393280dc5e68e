"""How often roles are false, and how often true ones are found, in seeded simulations.

python benchmarks/roles.py [RUNS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from simulations import (
    BENT,
    CEILING,
    EVEN,
    MIXED,
    World,
    false_roles,
    found_roles,
    planted_roles,
)

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
RATINGS = {"even": EVEN, "ceiling": CEILING, "mixed": MIXED}

for printed, kind in ((False, "latent"), (True, "printed")):
    for name, shares in RATINGS.items():
        world = World(shares, printed=printed)
        rates = [
            f"{rows:,} {how} {false_roles(world, rows, RUNS, how == 'weighted'):.0%}"
            for rows, how in ((500, "rows"), (1500, "weighted"), (6000, "rows"))
        ]
        print(f"Any false role, {kind} world, {name} ratings: {', '.join(rates)}", flush=True)
    for name in ("even", "ceiling"):
        found = found_roles(World(RATINGS[name], printed=printed, bent=BENT), 1500, RUNS)
        print(f"Bent drivers found, {kind} world, {name} ratings, 1,500 rows: {found:.0%}")
for rows in (1500, 3000):
    found, steady = planted_roles(rows, RUNS)
    print(f"Ends that differ, {rows:,} rows: found {found:.0%}, bystanders steady {steady:.0%}")
