"""Which channel to use: each one's airtime, power and noise floor, over any number of tunings."""
