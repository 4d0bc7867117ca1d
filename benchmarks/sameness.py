"""Check that this tree sees and plays as another commit does, at every size of table.

Observations, features and the heuristic bots' scores must be the same bit for bit, and the shipped
networks' scores the same to 1e-4.

python benchmarks/sameness.py --beside 42ae025
"""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from checkouts import Checkout, checkouts
from decisions import SCORE_TOLERANCE, cases, freeze


def compare(ours: Checkout, theirs: Checkout, decisions: int) -> bool:
    all_agree, widest, played = True, 0.0, cases(decisions)
    with ours.worker() as call_ours, theirs.worker() as call_theirs, ThreadPoolExecutor(1) as pool:
        for case in played:
            waiting = pool.submit(call_theirs, freeze, case)
            mine, other = call_ours(freeze, case), waiting.result()
            differing = [name for name, digest in mine.digests.items() if digest != other.digests[name]]
            gap = (
                np.abs(mine.scores - other.scores).max() if len(mine.scores) == len(other.scores) else np.inf
            )
            if not gap <= SCORE_TOLERANCE:
                differing.append("networks")
            all_agree, widest = all_agree and not differing, max(widest, gap)
            verdict = f"DIFFERENT: {', '.join(differing)}" if differing else "the same"
            print(
                f"{case.decisions:7,} decisions, {case.rules or 'the default table'}: {verdict}", flush=True
            )
    total = sum(case.decisions for case in played)
    verdict = "are the same as" if all_agree else "DIFFER from those"
    print(f"{total:,} decisions {verdict} at {theirs.name}. Networks' scores are at most {widest:.1e} apart.")
    return all_agree


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--beside", required=True, metavar="COMMIT")
    parser.add_argument("--decisions", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if arguments.decisions < 1:
        parser.error("--decisions must be at least 1")
    with checkouts(arguments.beside) as (ours, theirs):
        sys.exit(not compare(ours, theirs, arguments.decisions))


if __name__ == "__main__":
    main()
