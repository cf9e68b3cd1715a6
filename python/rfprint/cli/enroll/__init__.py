"""rfprint enroll"""
