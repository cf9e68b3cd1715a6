"""rfprint scan"""
