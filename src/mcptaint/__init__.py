"""Follow values from what an AI agent read into what it did."""

__version__ = "0.1.0"
