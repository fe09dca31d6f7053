"""Hold new rows to a registered version, period by period. Nothing here trains or promotes a model."""
