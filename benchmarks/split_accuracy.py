"""Error rates of the roles, and coverage under imputation, in seeded simulations."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from simulations import role_rates, worst_false_role

RUNS = 300

for noise in ("logistic", "normal"):
    for weighted in (False, True):
        setting = f"{noise} noise, {'weighted' if weighted else 'unweighted'}"
        for n in (150, 600, 3000, 20_000):
            worst = worst_false_role(role_rates(n, RUNS, weighted, noise=noise))
            print(f"{setting}, {n:,} rows: the worst driver's false roles {worst:.1%}", flush=True)
        rates = role_rates(3000, RUNS, weighted, planted=True, noise=noise)
        must_have, delighter = rates.pop("first")["must-have"], rates.pop("second")["delighter"]
        steady = min(each["steady"] for each in rates.values())
        print(
            f"{setting}, 3,000 rows: must-have found {must_have:.1%}, delighter {delighter:.1%}, "
            f"the worst bystander steady {steady:.1%}"
        )
