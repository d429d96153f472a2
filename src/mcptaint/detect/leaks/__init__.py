"""Whether data is leaving: what a call or a reply carries, and where it goes."""
