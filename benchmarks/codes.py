"""How often the code checks catch a 6 for "don't know", and how often they stop an honest file."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from coded import HONEST, caught, falsely_stopped
from simulations import CEILING, EVEN

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 40
SIZES = (100, 300, 1000, 5000)
EVERY = [f"x{k}" for k in range(1, 9)]


def show(setting, rates):
    print(f"{setting:<50}" + "".join(f"{rate:8.1%}" for rate in rates), flush=True)


print(
    f"{'caught (target 90% under a ceiling, from 300 rows)':<50}" + "".join(f"{n:8}" for n in SIZES)
)
for shape, shares in {"ceiling": CEILING, "even": EVEN}.items():
    for printed in (False, True):
        for where, columns in {"the weakest item": ["x8"], "every item": EVERY}.items():
            rates = [caught(n, RUNS // 2, columns, shares=shares, printed=printed) for n in SIZES]
            show(f"{shape}, {'printed' if printed else 'latent'}, 6 in {where}", rates)
print("honest surveys stopped (target 2%), in both worlds")
for name in HONEST:
    halves = [[falsely_stopped(name, n, RUNS // 2, p) for p in (False, True)] for n in SIZES]
    show(name, [sum(both) / 2 for both in halves])
