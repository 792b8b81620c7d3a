"""The leaderboard: ranking results, and writing them as Markdown, HTML, CSV and LaTeX."""
