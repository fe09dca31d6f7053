"""Draw the conditional Shapley values of four credit-card customers, from a low risk to a high one.

python examples/four_customers.py credit.csv [FOLDER]

credit-card-study.yaml says where to get the data. The pictures show real rows, so keep them out of any card.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import shap
import xgboost

from governance import attribute

FEATURES = ["MARRIAGE", "LIMIT_BAL", "PAY_AMT1", "PAY_AMT2", "PAY_0", "PAY_2", "PAY_3"]
PERCENTILES = [2, 50, 85, 98]


def main(data: str, folder: str = ".") -> shap.Explanation:
    table = pd.read_csv(data)
    customers = table[FEATURES].astype({"MARRIAGE": "category"})
    model = xgboost.XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.1, enable_categorical=True)
    model.fit(customers, table["default_payment_next_month"])

    by_risk = model.predict_proba(customers)[:, 1].argsort(kind="stable")
    chosen = customers.iloc[[by_risk[len(by_risk) * each // 100] for each in PERCENTILES]]
    explanation = attribute(model, chosen, customers, method="ctree", scale="probability")

    Path(folder).mkdir(parents=True, exist_ok=True)
    for position, percentile in enumerate(PERCENTILES):
        shap.plots.waterfall(explanation[position], show=False)
        plt.title(f"Chance of default: a customer at percentile {percentile}")
        plt.savefig(path := Path(folder, f"customer-{percentile:02}.png"), bbox_inches="tight")
        plt.close()
        print(path)
    return explanation


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
