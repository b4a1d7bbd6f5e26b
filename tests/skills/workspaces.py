"""An iteration as another tool leaves it, without running an agent."""

import json


def workspace(folder, cases, *, arms=("with_skill", "without_skill"), flat=False, key="expectations", tokens=(9, 9)):
    """A case is a pair of texts such as "11 10": a word a run, a digit a check."""
    for number, case in enumerate(cases):
        for arm, runs, spent in zip(arms, case, tokens, strict=True):
            for run, results in enumerate(runs.split(), 1):
                (place := folder / f"eval-{number}" / arm / ("" if flat else f"run-{run}")).mkdir(parents=True)
                rows = [{"text": f"check {n}", "passed": digit == "1"} for n, digit in enumerate(results)]
                (place / "grading.json").write_text(json.dumps({key: rows, "summary": {"pass_rate": 0.123}}))
                (place / "outputs").mkdir()
                (place / "outputs" / "answer.md").write_text(f"Notes {results} of meeting {number}.{run}")
                (place / "timing.json").write_text(json.dumps({"total_tokens": spent + run, "duration_ms": 2000}))
        metadata = {"eval_id": number, "prompt": f"Minute {number}", "tags": ["odd" if number % 2 else "even"]}
        (folder / f"eval-{number}" / "eval_metadata.json").write_text(json.dumps(metadata))
    return folder
