"""Reserved names, apart so that the list tools can have them without loading numpy."""

UNKNOWN = "unknown"  # The answer for a stranger.
