import sqlite3
import time

database = sqlite3.connect("reminders.db", isolation_level=None, check_same_thread=False)
database.execute("CREATE TABLE IF NOT EXISTS reminders (text, due, sent DEFAULT 0)")


def add(text, due):
    database.execute("INSERT INTO reminders (text, due) VALUES (?, ?)", (text, due))


def texts(sent):
    return [text for (text,) in database.execute("SELECT text FROM reminders WHERE sent = ?", (sent,))]


def send_due():
    database.execute("UPDATE reminders SET sent = 1 WHERE due <= ?", (time.time(),))
