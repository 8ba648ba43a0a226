"""Tools for whoever works on this repository. None of them ships."""
