"""Paths in, a result out, on as many cores as pay."""
