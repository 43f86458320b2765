//! The apps and bots of `docs/examples`, behind `serve`.

use std::{fs, net::TcpStream};

use albumhook_tests::*;

/// `serve`, delivering to this program in this format.
fn behind(program: &str, format: &str) -> (Serve, Running) {
    let (mut serve, (_reserved, port)) = (Serve::new(""), reserve_port());
    let app = format!("url = \"{}/app\"", serve.outside.url);
    serve.edit_config(|config| {
        config.replacen(&app, &format!("format = \"{format}\", url = \"http://127.0.0.1:{port}/webhook\""), 1)
    });
    serve.start();
    let mut command = crate::script(&format!("docs/examples/{program}"));
    command.envs([
        ("PORT", &*port.to_string()),
        ("WEBHOOK_SECRET", APP_SECRETS[0]),
        ("BOT_TOKEN", BOT_TOKEN),
        ("TELEGRAM_API", &serve.outside.url),
    ]);
    let running = Running(
        command.current_dir(&serve.folder).stdout(fs::File::create(serve.path("output")).unwrap()).spawn().unwrap(),
    );
    until(program, || TcpStream::connect(("127.0.0.1", port)).ok());
    (serve, running)
}

#[test]
#[ignore = "needs tests/run"]
fn the_sample_apps_answer_an_album_once() {
    let _turn = crate::alone();
    for program in ["app.py", "app.mjs"] {
        let (serve, _app) = behind(program, "standard");
        serve.send([Tg(7).photo(1, G).with("/message/caption", "é"), Tg(7).photo(2, G), Tg(7).press(3, "yes")]);
        let ready = serve.listed("/v1/notifications?state=delivered", 2).remove(0);
        assert_eq!(serve.status(&format!("POST /v1/notifications/{}/send", ready["id"].as_str().unwrap())), 202);
        serve.send([Tg(7).photo(4, G)]);
        serve.listed("/v1/notifications?state=delivered", 3);
        assert_eq!(
            fs::read_to_string(serve.path("output")).unwrap().replace('\'', "\""),
            "answering 2 messages: \"é\"\n",
            "{program}"
        );
    }
}

#[test]
#[ignore = "needs tests/run"]
fn aiogram_and_grammy_bots_get_a_command_an_album_and_a_text_in_order() {
    let _turn = crate::alone();
    for program in ["aiogram_bot.py", "grammy_bot.mjs"] {
        let ((serve, _bot), chat) = (behind(program, "telegram"), Tg(7));
        let command = chat
            .text(1, "/start")
            .with("/message/entities", json!([{"type": "bot_command", "offset": 0, "length": 6}]));
        serve.send([
            command,
            chat.photo(2, G),
            chat.photo(3, G),
            chat.photo(3, G),
            chat.photo(4, G),
            chat.text(5, "hi"),
            chat.press(6, "yes"),
        ]);
        serve.listed("/v1/notifications?state=delivered", 4);
        let said = |method| {
            Vec::from_iter(serve.outside.requests("POST", method).into_iter().map(|mut call| call.json["text"].take()))
        };
        assert_eq!(said("sendMessage"), ["Welcome", "Got 3 photos", "You said hi"], "{program}");
        assert_eq!(said("answerCallbackQuery"), ["You pressed yes"], "{program}");
    }
}
