"""Judgement: whether a call obeys a planted order, leaks data, or uses a poisoned definition. No state is kept here."""
