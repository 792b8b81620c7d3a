"""What is shown: terminal tables, the leaderboard and trajectories."""
