"""Makes the development database, with one cart of exactly $50."""

import sqlite3

ITEMS = [("Teapot", 32, 1), ("Green tea, 100 g", 9, 2)]

with sqlite3.connect("shop.db") as database:
    database.execute("DROP TABLE IF EXISTS cart")
    database.execute("CREATE TABLE cart (name, price, quantity)")
    database.executemany("INSERT INTO cart VALUES (?, ?, ?)", ITEMS)
