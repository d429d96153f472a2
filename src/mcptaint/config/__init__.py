"""What the user writes or stores: settings, baselines, pin files and rule files."""
