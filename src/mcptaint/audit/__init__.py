"""What many sessions touched: destinations, secrets, tools, and the attacks among them."""
