"""What the readers of the formats share: text, tokens, numbers, and a network's tables."""
