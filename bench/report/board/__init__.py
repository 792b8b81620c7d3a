"""This package ranks results, and writes the leaderboard as Markdown, HTML, CSV and LaTeX."""
