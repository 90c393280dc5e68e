"""How many real survey exports `drivers` reads right, given only each file and its outcome.

python benchmarks/exports.py FOLDER

FOLDER holds a clone of each repository in ../shared/corpus/exports.json, as `owner+name/repo`.
The files belong to others, and their right readings are model-labelled. This fails if the score
has fallen, and does nothing if either folder is absent. Raise the floors when it rises.
"""

import runpy
import sys
from pathlib import Path

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
LEAST_UNAIDED, LEAST_ASKED, MOST_QUESTIONS = 24, 25, 20
MISREAD = ("a no-answer is counted", "a real answer is lost", "answers are out of order")


def main(arguments: list[str]) -> str | None:
    if not (arguments and Path(arguments[0]).is_dir() and CORPUS.is_dir()):
        print("Skipped: it needs a folder of the exports' repositories, and ../shared/corpus.")
        return None
    scores = runpy.run_path(str(CORPUS / "score.py"))["score"](
        arguments[0], CORPUS / "exports.json"
    )
    unaided, asked, questions = zip(*scores.values(), strict=True)
    silent = [
        name
        for name, (faults, _, count) in scores.items()
        if any(f.startswith("crash") or (not count and f in MISREAD) for f in faults)
    ]
    if silent:
        return f"Crashed, or misread without a question: {', '.join(silent)}."
    if unaided.count([]) < LEAST_UNAIDED or asked.count([]) < LEAST_ASKED:
        return f"The score has fallen below {LEAST_UNAIDED} unaided or {LEAST_ASKED} when asked."
    return f"More than {MOST_QUESTIONS} questions." if sum(questions) > MOST_QUESTIONS else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
