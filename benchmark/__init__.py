"""Measurements of speed, memory and robustness. Each module runs with `python -m benchmark.NAME`."""
