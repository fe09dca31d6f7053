"""The evidence as a CycloneDX 1.7 machine-learning bill of materials."""

import uuid
from typing import Any

from governance.evidence.document import Evidence


def bill_of_materials(evidence: Evidence) -> dict[str, Any]:
    model, lineage = evidence.model, evidence.lineage
    datasets: list[dict[str, Any]] = [
        {"type": "data", "bom-ref": f"data:{file.role}", "name": file.name, "hashes": _hashes(file.sha256)}
        for file in evidence.data.files
    ]
    libraries: list[dict[str, Any]] = [
        {"type": "library", "bom-ref": f"library:{name}", "name": name, "version": version}
        for name, version in sorted(lineage.libraries.items())
    ]
    component = {
        "type": "machine-learning-model",
        "bom-ref": "model",
        "name": model.name,
        "version": str(model.version),
        "description": model.description,
        "hashes": _hashes(lineage.model_sha256),
        "modelCard": _model_card(evidence, [each["bom-ref"] for each in datasets]),
        "properties": [
            {"name": "governance:verdict", "value": evidence.verdict},
            {"name": "governance:card-version", "value": str(evidence.card_version)},
        ],
    }
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.7",
        "serialNumber": uuid.UUID(lineage.run).urn,
        "version": 1,
        "metadata": {"timestamp": evidence.issued_at.isoformat()},
        "components": [component, *datasets, *libraries],
        "dependencies": [{"ref": "model", "dependsOn": [each["bom-ref"] for each in [*datasets, *libraries]]}],
    }


def _hashes(sha256: str | None) -> list[dict[str, str]]:
    return [{"alg": "SHA-256", "content": sha256}] if sha256 else []


def _model_card(evidence: Evidence, datasets: list[Any]) -> dict[str, Any]:
    model, declared = evidence.model, evidence.declarations
    # The format wants numbers as text.
    metrics = [
        {
            "type": name,
            "value": repr(estimate.value),
            "slice": "test rows",
            "confidenceInterval": {
                bound: repr(end)
                for bound, end in (("lowerBound", estimate.low), ("upperBound", estimate.high))
                if end is not None
            },
        }
        for name, estimate in sorted(evidence.metrics.items())
    ]
    fairness = [
        {"groupAtRisk": ", ".join(each.columns), "harms": each.message, "mitigationStrategy": each.advice or ""}
        for each in evidence.findings
        if each.code.startswith("fairness.") and each.status in ("warn", "fail")
    ]
    return {
        "modelParameters": {
            "approach": {"type": "supervised"},
            "task": model.task,
            "architectureFamily": model.library or "unknown",
            "datasets": [{"ref": reference} for reference in datasets],
            "inputs": [{"format": name} for name in model.features],
            "outputs": [{"format": model.score.text}],
        },
        "quantitativeAnalysis": {"performanceMetrics": metrics},
        "considerations": {
            "users": [declared[key] for key in ["users"] if key in declared],
            "useCases": [declared[key] for key in ["purpose"] if key in declared],
            "technicalLimitations": evidence.limits_of_use + evidence.caveats,
            "fairnessAssessments": fairness,
        },
    }
