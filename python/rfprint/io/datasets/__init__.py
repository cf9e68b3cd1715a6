"""Labelled data sets, as evaluate, train and enroll all read them."""
