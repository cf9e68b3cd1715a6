"""rfprint inspect"""
