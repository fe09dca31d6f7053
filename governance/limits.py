"""Sizes far above real use, past which input is refused at once. docs/data.md states them."""

SETTINGS_BYTES = 1_000_000
SETTINGS_DEPTH = 20
# Counted with every YAML alias written out.
SETTINGS_VALUES = 200_000
COLUMNS = 5_000
# Real tables shrink 5 to 20 times when packed. A small file may unpack to SMALL_BYTES whatever its ratio.
UNPACKED_RATIO = 200
SMALL_BYTES = 100_000_000
MODEL_BYTES = 2_000_000_000
