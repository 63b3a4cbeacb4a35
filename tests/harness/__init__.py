"""What the end-to-end tests run against: a real Slurm, a real mail server, and stand-ins for the rest."""
