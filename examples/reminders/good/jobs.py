import threading
import time

import store

JOBS = {"send_due": store.send_due}


def start():
    threading.Thread(target=run_forever, daemon=True).start()


def run_forever():
    while True:
        for job in JOBS.values():
            job()
        time.sleep(0.05)
