"""The Qt dashboard. `board` holds what is shown, and needs no Qt."""
