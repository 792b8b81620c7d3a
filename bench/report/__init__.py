"""This package shows results, as tables in the terminal, as the leaderboard and as trajectories."""
