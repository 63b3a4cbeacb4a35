"""`qbot why` and `qbot fix` on a real Slurm."""
