"""What is on the air: the burst finder, features, model, labels and jamming."""
