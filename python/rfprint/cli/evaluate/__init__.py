"""rfprint evaluate"""
