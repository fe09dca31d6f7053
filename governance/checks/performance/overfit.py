"""performance.overfit: has the model memorised its training rows, instead of learning from them?"""

from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable, Observation, Topic
from governance.checks.performance.metrics import GLOSSARY
from governance.checks.performance.responses import train_and_test_power
from governance.exhibits import Axis, Estimate, Exhibit, IntervalChart
from governance.spec.policy import Limit, Rule
from governance.statistics.contrasts import difference, p_above
from governance.wording import percent

# A nearly perfect model has little to lose, and the loss must be at least this part of the limit to matter.
LEAST_PART = 0.25


def measure(audited: Audited, limits: Limits) -> Measurement:
    if audited.model.origin == "vendor":
        raise NotApplicable("The rows that the vendor trained on are unknown.")
    dataset = audited.dataset
    advice = "Use shallower trees, larger leaves or early stopping, and quote only the test figures."
    if audited.spec.data.time or audited.spec.data.test:
        advice += " If the test rows also come from another population, that may be the cause."
    method = (
        f"The headline metric on all {len(dataset.train):,} training rows, less that on all {len(dataset.test):,} test "
        "rows. Nearly every model loses a little, so the loss is tested against the limit and not against zero."
    )
    if (powers := audited.once(train_and_test_power)) is None:
        too_few = Observation("There are too few outcomes to compare training and test rows.", enough_data=False)
        return Measurement([Topic([too_few], advice)], method)

    train, test = powers
    name, limit = GLOSSARY[test.metric][0], limits[test.metric]
    loss = difference(train.normal, test.normal)
    statement = (
        f"{name} is {Estimate(value=train.value).worded('index')} on the training rows and "
        f"{Estimate(value=test.value).worded('index')} on the test rows, a loss of {loss.estimate().worded('index')}"
    )
    memorised = loss.value / (1 - test.value) if test.value < 1 else 0.0
    if memorised > limits["memorised"] and loss.value > LEAST_PART * limit:
        statement += f": {percent(memorised)} of the model's error vanishes on rows that it has seen."
        observation = Observation(statement, True, p_above(loss, 0), figure=loss.estimate(), limit="memorised")
    else:
        statement += f"; the limit is {limit:.2f}."
        observation = Observation(
            statement, loss.value > limit, p_above(loss, limit), figure=loss.estimate(), limit=test.metric
        )
    if audited.model.origin != "trained":
        method += " The model was trained elsewhere: this says nothing unless these are the rows that it learnt from."
    chart: Exhibit = IntervalChart(
        title="Training against test",
        caption="The same metric on the rows that the model learnt from and on new ones, with 95% intervals.",
        axis=Axis(label=name, style="ratio"),
        rows=[("Training rows", train.normal.estimate(highest=1)), ("Test rows", test.normal.estimate(highest=1))],
    )
    return Measurement([Topic([observation], advice)], method, [chart] if observation.material else [])


CHECK = Check(
    "performance.overfit",
    "Overfitting",
    Rule(
        alarm="warn",
        limits={
            "auc": Limit(value=0.06, style="ratio", meaning="Largest loss of AUC from training to test"),
            "gini": Limit(value=0.12, style="ratio", meaning="Largest loss of Gini from training to test"),
            "r2": Limit(value=0.12, style="ratio", meaning="Largest loss of R² from training to test"),
            "memorised": Limit(value=0.8, meaning="Largest share of the test error that vanishes in training"),
        },
    ),
    measure,
)
