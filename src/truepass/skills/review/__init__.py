"""The review page: its data, and the server that keeps what a person writes in it.

The entry points are `server.listening`, which serves the page, and `page.page`, which gives it as one file.
"""
