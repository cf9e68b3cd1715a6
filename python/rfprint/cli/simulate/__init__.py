"""rfprint simulate"""
