"""A net for the oddball has a contrastively trained ResNet, and a decision from its cosines."""
