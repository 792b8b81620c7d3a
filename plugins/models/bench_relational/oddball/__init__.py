"""The nets for the oddball: a contrastively trained ResNet, and a decision from its cosines."""
