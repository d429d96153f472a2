"""The terminal UI. Only `console` touches the terminal: the rest turns logs and key names into lines of text."""
