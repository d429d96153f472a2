"""Where the values in a call came from, worked out once per call and shared by the rules."""
