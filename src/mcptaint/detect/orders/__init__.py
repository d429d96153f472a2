"""Whether a call carries out a sentence that someone planted: candidates, signals, weights."""
