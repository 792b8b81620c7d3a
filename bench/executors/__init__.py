"""Pairings run in this process, in worker processes, or on Slurm."""
