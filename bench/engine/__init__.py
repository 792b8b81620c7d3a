"""From a call to results: plugins, plans and pairings. It sees subjects, and never a network."""
