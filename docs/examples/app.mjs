// Answers each album once. Needs `npm install standardwebhooks`, and PORT and WEBHOOK_SECRET.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const webhook = new Webhook(process.env.WEBHOOK_SECRET);
const answered = new Set(); // In production, a unique key in your database.

createServer(async (request, response) => {
  let notification;
  try {
    notification = webhook.verify(await text(request), request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  const id = request.headers["webhook-id"];
  if (["album.ready", "message.ready"].includes(notification.type) && !answered.has(id)) {
    const album = notification.data;
    console.log(`answering ${album.messages.length} messages: ${JSON.stringify(album.caption)}`);
    answered.add(id);
  }
  response.writeHead(204).end();
}).listen(Number(process.env.PORT), "127.0.0.1");
