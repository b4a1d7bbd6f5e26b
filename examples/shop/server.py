"""The development server. It has one page, the cart."""

import os
import sqlite3
from contextlib import closing
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

import prices


def cart_page():
    with closing(sqlite3.connect("shop.db")) as database:
        database.row_factory = sqlite3.Row
        items = database.execute("SELECT * FROM cart").fetchall()
    rows = [f"<tr><td>{item['quantity']} x {escape(item['name'])}<td>${prices.subtotal([item]):.2f}" for item in items]
    shipping = prices.shipping(items)
    return Template(Path("cart.html").read_text(encoding="utf-8")).substitute(
        rows="".join(rows),
        shipping=f"${shipping:.2f}" if shipping else "Free",
        total=f"${prices.subtotal(items) + shipping:.2f}",
    )


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/":
            self.send_error(404)
            return
        page = cart_page().encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page)


if __name__ == "__main__":
    port = int(os.environ.get("PORT", "8123"))
    print(f"The shop is at http://localhost:{port}", flush=True)
    ThreadingHTTPServer(("127.0.0.1", port), Shop).serve_forever()
