"""The pipeline. It is handed everything that it touches."""
