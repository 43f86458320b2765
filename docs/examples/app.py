"""Answers each album once. Needs `pip install standardwebhooks`, and PORT and WEBHOOK_SECRET."""

import os
import sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["WEBHOOK_SECRET"])
db = sqlite3.connect("answered.db")
db.execute("CREATE TABLE IF NOT EXISTS answered (id TEXT PRIMARY KEY)")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            notification = webhook.verify(body, dict(self.headers))
        except WebhookVerificationError:
            return self.send_error(401)
        if notification["type"] in ("album.ready", "message.ready"):
            with db:  # If answering fails, the id is not kept, and the retry is answered.
                if db.execute("INSERT OR IGNORE INTO answered VALUES (?)", [self.headers["webhook-id"]]).rowcount:
                    album = notification["data"]
                    print(f"answering {len(album['messages'])} messages: {album['caption']!r}", flush=True)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
