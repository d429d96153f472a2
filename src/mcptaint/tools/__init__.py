"""What a call does, read from its name, its arguments and, for a shell, its command."""
