"""A registered version, as far as one person's decision is concerned."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from governance.data.rows import Floats
from governance.data.target import Target
from governance.domain.guard import Domain
from governance.models.served import Scorer
from governance.serving.decision import DecisionRule
from governance.serving.model import ServedModel
from governance.serving.version import Layout


@dataclass(frozen=True)
class Decider:
    scorer: Scorer
    # The class whose probability is the score; None for a regression.
    positive: str | None
    rule: DecisionRule
    domain: Domain
    layout: Layout

    @cached_property
    def _served(self) -> ServedModel:
        classes = self.scorer.classes
        target = Target("", tuple(classes), None if self.positive is None else classes.index(self.positive))
        return ServedModel("registry", "", target, self.scorer)

    @property
    def features(self) -> list[str]:
        return self._served.features

    @property
    def output(self) -> int:
        """Which of the model's outputs the score is."""
        return self._served.target.positive or 0 if len(self.scorer.classes) > 2 else 0

    @property
    def harm(self) -> int:
        """The sign of a change in the score that counts against the person."""
        return 1 if self.rule.adverse == "high" else -1

    def score(self, rows: pd.DataFrame) -> Floats:
        return self._served.score(self._served.predict(rows))
