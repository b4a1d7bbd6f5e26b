"""A judge on samples of LLMBar's Natural and Adversarial sets, in one order and in both.

usage: judge_calibration.py LLMBAR_FOLDER JUDGE [PAIRS_A_SET]

It works in the current folder, whose cache lets an interrupted run go on.
"""

import json
import sys
from pathlib import Path

import truepass


def shown(interval):
    return f"{interval.estimate:.0%} ({interval.low:.0%} to {interval.high:.0%})" if interval else "–"


def main(folder, judge, size):
    for name in ("Natural", "Adversarial"):
        pairs = [
            pair for path in sorted((folder / name).rglob("dataset.json")) for pair in json.loads(path.read_bytes())
        ]
        Path(f"{name}.json").write_text(json.dumps(pairs), encoding="utf-8")
        options = truepass.JudgeOptions(judge=judge)
        found = truepass.calibrate_judge(f"{name}.json", judge=options, limit=size, repeats=5, jobs=1)
        print(f"{name}: {found.scored} scored, {found.unscored} unscored; faults: {', '.join(found.faults) or 'none'}")
        for figure in ("one_order", "accuracy", "both_orders", "prefers_first", "prefers_longer", "repeat_stability"):
            print(f"  {figure:<21} {shown(getattr(found, figure))}")
        print(f"  {'position_consistency':<21} {found.position_consistency}\n  {'kappa':<21} {found.kappa}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 30)
