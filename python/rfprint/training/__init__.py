"""Turns recordings into models, with torch, XGBoost and scikit-learn."""
