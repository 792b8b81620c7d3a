"""Where pairings run: here, in worker processes, or on Slurm."""
