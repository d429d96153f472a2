"""Recognising secrets and personal data, finding them again, and hiding them."""
