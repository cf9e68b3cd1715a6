"""The Qt dashboard. `board` and `sweeps` hold what is shown, and need no Qt."""
