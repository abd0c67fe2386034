"""Kernels over many byte strings at once. A Python object for each would cost more than most models do."""
