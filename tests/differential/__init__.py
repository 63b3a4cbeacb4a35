"""Slurm referees qbot on random clusters; docs/measurements.md gives the method."""
