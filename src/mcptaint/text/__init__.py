"""Text as a model reads it: folded, decoded, and understood sentence by sentence."""
