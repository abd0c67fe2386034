"""What lives in Redis: checkpoints, tables of what is current, and the workers' reports."""
