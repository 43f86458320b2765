// A grammY webhook bot behind albumhook. Needs BOT_TOKEN, PORT and WEBHOOK_SECRET.
import { createServer } from "node:http";
import { Bot, webhookCallback } from "grammy";

const apiRoot = process.env.TELEGRAM_API ?? "https://api.telegram.org";
const bot = new Bot(process.env.BOT_TOKEN, { client: { apiRoot } });

bot.command("start", (ctx) => ctx.reply("Welcome"));

// The one handler that knows of albumhook. It is called once for the whole album.
bot.on("message").filter((ctx) => ctx.message.media_group_id, (ctx) => {
  const urls = ctx.message.albumhook.messages.flatMap((member) => member.files).filter((file) => file.url);
  return ctx.reply(`Got ${urls.length} photos`);
});

bot.on("message:text", (ctx) => ctx.reply(`You said ${ctx.message.text}`));
bot.on("callback_query:data", (ctx) => ctx.answerCallbackQuery(`You pressed ${ctx.callbackQuery.data}`));

const handler = webhookCallback(bot, "http", { secretToken: process.env.WEBHOOK_SECRET });
createServer(handler).listen(Number(process.env.PORT), "127.0.0.1");
