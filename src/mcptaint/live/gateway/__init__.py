"""Many MCP servers behind one. The analyzer and the policy judge; nothing here detects anything."""
