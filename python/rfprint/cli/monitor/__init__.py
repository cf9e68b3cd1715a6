"""rfprint monitor"""
