"""Train the audited model again, on other rows or other inputs."""

from dataclasses import replace

from governance.checks.measurement import Audited, NotApplicable
from governance.data.rows import Rows, hold_out
from governance.serving.model import ServedModel
from governance.serving.sources import serve_trained

REFIT_SHARE = 0.8


def refit(audited: Audited, rows: Rows, features: list[str] | None = None, seed: int | None = None) -> ServedModel:
    """The same library, settings and number of trees as the audited model."""
    if audited.model.origin != "trained":
        raise NotApplicable("The model was trained elsewhere, so the audit cannot train it again.")
    spec, chosen = audited.spec, audited.model.parameters
    settings = {name: value for name, value in spec.model.params.items() if "early_stopping" not in name}
    settings |= {name: chosen[name] for name in ("n_estimators", "num_iterations") if name in chosen}
    model = spec.model.model_copy(update={"params": settings})
    spec = spec.model_copy(update={"model": model, "seed": spec.seed if seed is None else seed})
    return serve_trained(replace(audited.dataset, train=rows, features=features or audited.dataset.features), spec)


def twin(audited: Audited) -> ServedModel:
    """The model as it might have come out: another seed, and four fifths of the training rows.

    Ask for it with `audited.once(twin)`, so that all checks share one.
    """
    train, seed = audited.dataset.train, audited.spec.seed + 101
    kept = hold_out(train, REFIT_SHARE, seed, by_class=bool(audited.dataset.target.classes))
    return refit(audited, train.take(kept), seed=seed)
