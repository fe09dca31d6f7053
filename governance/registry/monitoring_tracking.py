"""A monitoring run in MLflow, beside the model's audits."""

import time
from collections.abc import Collection, Sequence
from pathlib import Path

from mlflow.entities import Metric, RunTag

from governance.monitoring.document import MonitoringEvidence
from governance.registry import leftovers
from governance.registry.tracking import DESCRIPTION_TAG, Tracking
from governance.registry.version_page import monitoring_page


class MonitoringTracking(Tracking):
    def settle_monitoring(self, dead: Collection[str], last: MonitoringEvidence | None) -> None:
        self.settle(dead, None)
        if last and last.lineage.mlflow_run in leftovers.open_runs(self._client, self._run.experiment_id):
            self.finish_monitoring(last)

    def log_monitoring(self, evidence: MonitoringEvidence, folder: Path, figures: Sequence[tuple[str, str]]) -> None:
        """A step is a period of the trend. The names differ from an audit's, which are of other rows."""
        now, headline, metrics = int(time.time() * 1000), evidence.model.headline, []
        for step, point in enumerate(evidence.trend):
            of = point.figures
            figures_by_name = {
                "score_psi": of.score_psi,
                "largest_input_psi": max(of.input_psi.values(), key=lambda each: each.value, default=None),
                "out_of_domain": of.out_of_domain,
                "adverse": of.adverse,
                headline.name if headline else "": of.performance,
            }
            metrics += [
                Metric(f"monitoring/{name}", each.value, now, step) for name, each in figures_by_name.items() if each
            ]
        tags = {
            "verdict": evidence.verdict,
            "model_version": str(evidence.model.version),
            "mlflow.runName": f"monitoring {evidence.card_version}",
        }
        self._client.log_batch(self.run_id, metrics, tags=[RunTag(*tag) for tag in tags.items()])
        self._log_card(folder, figures)

    def finish_monitoring(self, evidence: MonitoringEvidence) -> None:
        """Called only once the ledger holds the card."""
        run = evidence.lineage.mlflow_run
        tags = {
            "monitoring_verdict": evidence.verdict,
            "monitoring_card": str(evidence.card_version),
            "monitoring_periods": evidence.span,
        }
        for key, value in tags.items():
            self._client.set_model_version_tag(self._name, str(evidence.model.version), key, value)
        self._client.set_tag(run, DESCRIPTION_TAG, monitoring_page(evidence, self._address(run)))
        self._client.set_terminated(run)
