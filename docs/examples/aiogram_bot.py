"""An aiogram webhook bot behind albumhook. Needs BOT_TOKEN, PORT and WEBHOOK_SECRET."""

import os
from typing import Any

from aiogram import Bot, Dispatcher, F
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.filters import CommandStart
from aiogram.types import CallbackQuery, Message
from aiogram.webhook.aiohttp_server import SimpleRequestHandler
from aiohttp import web

dispatcher = Dispatcher()


@dispatcher.message(CommandStart())
async def start(message: Message) -> None:
    await message.answer("Welcome")


# The one handler that knows of albumhook. It is called once for the whole album.
@dispatcher.message(F.media_group_id, F.albumhook.as_("album"))
async def photos(message: Message, album: dict[str, Any]) -> None:
    urls = [file["url"] for member in album["messages"] for file in member["files"] if file["url"]]
    await message.answer(f"Got {len(urls)} photos")


@dispatcher.message(F.text)
async def echo(message: Message) -> None:
    await message.answer(f"You said {message.text}")


@dispatcher.callback_query()
async def press(query: CallbackQuery) -> None:
    await query.answer(f"You pressed {query.data}")


api = TelegramAPIServer.from_base(os.environ.get("TELEGRAM_API", "https://api.telegram.org"))
bot = Bot(os.environ["BOT_TOKEN"], session=AiohttpSession(api=api))
app = web.Application(client_max_size=8 << 20)
# Replying only when the handler is done keeps the conversation's order.
handler = SimpleRequestHandler(dispatcher, bot, handle_in_background=False, secret_token=os.environ["WEBHOOK_SECRET"])
handler.register(app, path="/webhook")
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]))
