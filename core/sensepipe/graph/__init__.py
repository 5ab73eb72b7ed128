"""From a TOML file to a checked plan: `read` it, rewrite it, then `check` it as a whole."""
