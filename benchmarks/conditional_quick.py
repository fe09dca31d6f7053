"""What the quick settings cost, and how often they name the same main reasons as a far longer run.

python benchmarks/conditional_quick.py
"""

import os

from governance import environment

ROWS, BACKGROUND, MAIN_REASONS = 200, 22_500, 3
THOROUGH = {
    "ctree": {"samples": 64, "coalitions": 4096, "max_background": 8000, "tolerance": 0},
    "lime": {"samples": 20_000, "draws": "observed"},
}


def main() -> None:
    # The libraries read these when they are imported.
    environment.prepare()
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "NUMBA", "OPENBLAS", "MKL")})
    import numpy as np
    import xgboost
    from attribution_timing import credit, timed

    from governance import attribute
    from governance.attribution.dependent import QUICK

    customers, defaulted = credit()
    background, rows = customers[:BACKGROUND], customers[-ROWS:]
    model = xgboost.XGBClassifier(n_estimators=300, max_depth=6, learning_rate=0.03, colsample_bytree=0.8)
    model.fit(background, defaulted[:BACKGROUND])

    print("| Method | Settings | CPU s | Same first reason | Shared among the top three | Mean gap | Mean value |")
    print("|---" * 7 + "|")
    for method, quick in QUICK.items():
        thorough = attribute(model, rows, background, method, seed=1, **THOROUGH[method]).values
        theirs = np.argsort(-np.abs(thorough))[:, :MAIN_REASONS]
        default = {"draws": "observed"} if method == "lime" else {}
        for name, options in {"quick": quick, "default": default}.items():
            seconds, found = timed(lambda m=method, o=options: attribute(model, rows, background, m, **o).values)
            ours = np.argsort(-np.abs(found))[:, :MAIN_REASONS]
            shared = (ours[:, :, None] == theirs[:, None]).any(axis=2).mean()
            print(
                f"| {method} | {name} | {seconds:.1f} | {(ours[:, 0] == theirs[:, 0]).mean():.0%} | {shared:.0%} "
                f"| {np.abs(found - thorough).mean():.3f} | {np.abs(thorough).mean():.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
