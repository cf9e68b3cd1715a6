"""From labelled recordings to a classifier."""
