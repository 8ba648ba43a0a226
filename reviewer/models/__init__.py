"""Calls to models: the tool loop, retries and the budget."""
