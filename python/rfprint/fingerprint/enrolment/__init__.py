"""From packets heard to a stored device."""
