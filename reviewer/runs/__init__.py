"""What a review leaves behind: the trace, the saved run and the diary."""
