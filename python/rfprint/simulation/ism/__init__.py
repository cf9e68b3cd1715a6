"""The 2.4 GHz band's signals, and the receivers that hear them."""
