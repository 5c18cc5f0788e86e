"""What the user states about a recording: TOML keys and tables."""
