"""Whether a call carries out a planted order: its stake, its link to a passage, the mandate, and one table."""
