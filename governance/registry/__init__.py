"""Where results are kept: MLflow for models and runs, and the ledger for what was issued."""
