"""What is reviewed: the diff, the repository behind it, and how its files are grouped."""
