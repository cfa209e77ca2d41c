"""The draw budget: a draft while the picture moves, and the finished one in instalments."""
