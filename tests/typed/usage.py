"""Read by mypy, never run. Strict mode refuses an `ignore` that is not needed, so each one below
proves that the mistake is caught."""

import regprism


def use() -> None:
    result = regprism.drivers("survey.sav", "overall", ["q1", "q2"], metric="top2", na={"q1": 9})
    print(result.importance.height, result.overall and result.overall.gains, regprism.__version__)
    print(result.importnace)  # type: ignore[attr-defined]
    print(result.steps)  # type: ignore[attr-defined]
    regprism.drivers("survey.sav", "overall", metrik="top2")  # type: ignore[call-arg]
    regprism.drivers("survey.sav", "overall", metric="top3")  # type: ignore[arg-type]
    regprism.change("survey.sav", "overall")  # type: ignore[call-arg]
    print(regprism.poly("doses.csv", "yield", "dose", 2).optimum)
    print(regprism.trend("trial.csv", "yield", entry="entry", lower_is_better=True).means)
