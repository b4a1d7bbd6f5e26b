JOBS = {}


def start():
    pass
