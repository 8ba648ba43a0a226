"""Reports, each a pure function of a saved run."""
