"""The split beside statsmodels and pyfixest, and its imputation beside statsmodels' MICE."""

import importlib.util
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from timing import compare, python, seconds

import regprism

ROOT = Path(__file__).parent.parent
SURVEYS = ROOT.parent / "shared/data/surveys"
SCRIPT = """
import sys, pandas as pd, statsmodels.api as sm
data = pd.read_csv(sys.argv[1])
y, x = data.pop("overall"), sm.add_constant(data)
fits = {k: sm.OLS((y == k) * 1.0, x).fit(cov_type="HC3") for k in sorted(set(y))}
print(pd.DataFrame({k: fit.params for k, fit in fits.items()}))
print(pd.DataFrame({k: fit.bse for k, fit in fits.items()}))
"""


def large(rows=1_000_000, drivers=20, levels=11):
    rng = np.random.default_rng(0)
    x = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, drivers))
    latent = x @ rng.uniform(0, 0.2, drivers) + rng.normal(size=rows)
    names = [f"x{j}" for j in range(drivers)]
    data = pd.DataFrame(dict(zip(names, x.T, strict=True)))
    data["y"] = np.digitize(latent / latent.std(), np.linspace(-2, 1.2, levels - 1))
    marks = data.assign(**{f"d{k}": (data["y"] == k) * 1.0 for k in range(levels)})

    def with_statsmodels():
        design = sm.add_constant(x)
        return [
            sm.OLS(marks[f"d{k}"].to_numpy(), design).fit(cov_type="HC3").bse for k in range(levels)
        ]

    def with_pyfixest():
        import pyfixest

        formula = f"{' + '.join(f'd{k}' for k in range(levels))} ~ {' + '.join(names)}"
        return pyfixest.feols(
            formula, marks, vcov="hetero", lean=True, copy_data=False, store_data=False
        )

    job = f"split, {rows:,} rows x {drivers} drivers x {levels} levels"
    ours = seconds(lambda: dict(regprism.split(data, "y").tables), 7)
    compare(job, ours, "statsmodels", seconds(with_statsmodels, 1), 40)
    theirs = seconds(with_pyfixest, 2) if importlib.util.find_spec("pyfixest") else None
    compare(job, ours, "pyfixest", theirs, 80)


def segments():
    """Each is tested against everyone else, so ten times as many must not take a hundred times."""
    rng, times = np.random.default_rng(0), []
    for count in (50, 500):
        rows = 400 * count
        z = 0.7 * rng.normal(size=rows) + 0.7 * rng.normal(size=(13, rows))
        y, *x = np.digitize(z, [-1.3, -0.5, 0.3, 1.2]) + 1
        data = {"y": y, "g": np.arange(rows) % count} | {f"x{j}": v for j, v in enumerate(x)}
        times.append(seconds(lambda data=data: regprism.split(data, "y", by="g").differences, 1))
    growth = times[1] / times[0]
    print(
        f"split, 500 segments of 400 rows: {times[1]:.2f} s, {growth:.1f}x the time of 50, "
        f"target 11x {'met' if growth <= 11 else 'UNMET'}"
    )


def shell(*arguments, repeats=5):
    return seconds(python(*arguments), repeats)


def demo():
    bank = ROOT / "examples/bank.csv"
    ours = shell("-m", "regprism", "split", bank, "--y", "overall")
    compare("the demo command", ours, "pandas + statsmodels", shell("-c", SCRIPT, bank), 2)


def imputation(file, y, x, codes):
    from statsmodels.imputation import mice

    flags = ["--y", y, *(["--x", x] if x else []), "--na", *codes]
    ours = shell("-m", "regprism", "split", SURVEYS / file, *flags, repeats=3)
    kept = regprism.split(SURVEYS / file, y, x, na=codes).roles["term"].to_list()
    data = pd.read_csv(SURVEYS / file, na_values=["BLANK", *codes]).rename(columns=str.strip)
    data = data[[y, *kept]].dropna(subset=y).astype(float)
    data.columns = ["y", *(f"x{j}" for j in range(len(kept)))]

    def with_mice():
        with warnings.catch_warnings(action="ignore"):
            model = mice.MICE(f"y ~ {' + '.join(data.columns[1:])}", sm.OLS, mice.MICEData(data))
            model.fit(n_burnin=10, n_imputations=20)

    compare(f"{file}, whole command", ours, "MICE, 20 imputations", seconds(with_mice, 1), 10)


if __name__ == "__main__":
    large()
    segments()
    demo()
    if SURVEYS.is_dir():
        imputation("sfo_2018_weighted.csv", "Q7ALL", "Q7*", ["0", "6"])
        imputation("austin_airport.csv", "Overall satisfaction", None, ["0"])
